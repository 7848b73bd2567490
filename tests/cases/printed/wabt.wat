(module
  (type (;0;) (func (param i32)))
  (type (;1;) (func (param i32 i32) (result i32)))
  (type (;2;) (func (result i32 f64)))
  (import "env" "log" (func $log (type 0)))
  (func $at (type 1) (param $p i32) (param $i i32) (result i32)
    local.get $p
    local.get $i
    i32.const 2
    i32.shl
    i32.add
    i32.load offset=4)
  (func $guarded (type 0) (param $x i32)
    try  ;; label = @1
      try  ;; label = @2
        local.get $x
        i32.const 0
        call_indirect (type 0)
      delegate 0
    catch $error
      call $log
    catch_all
      rethrow 0 (;@1;)
    end)
  (func $pair (type 2) (result i32 f64)
    i32.const 1
    f64.const 0x1.999999999999ap-4 (;=0.1;))
  (table (;0;) 1 funcref)
  (memory (;0;) 1)
  (tag $error (type 0) (param i32))
  (export "at(int*, int)" (func $at))
  (export "guarded" (func $guarded))
  (export "pair" (func $pair))
  (elem (;0;) (i32.const 0) func $log)
  (data (;0;) (i32.const 0) "(func \22\00"))
