(module
  (type (;0;) (func (param i32)))
  (type (;1;) (func (param i32 i32) (result i32)))
  (type (;2;) (func (result i32 f64)))
  (func $log (import "env" "log") (type 0) (param i32))
  (func $at (export "at(int*, int)") (type 1) (param $p i32) (param $i i32) (result i32)
    (i32.load offset=4
      (i32.add
        (local.get $p)
        (i32.shl
          (local.get $i)
          (i32.const 2)))))
  (func $guarded (export "guarded") (type 0) (param $x i32)
    (try  ;; label = @1
      (do
        (try  ;; label = @2
          (do
            (call_indirect (type 0)
              (local.get $x)
              (i32.const 0)))
          (delegate 0)))
      (catch $error
        (call $log))
      (catch_all
        (rethrow 0 (;@1;)))))
  (func $pair (export "pair") (type 2) (result i32 f64)
    (i32.const 1)
    (f64.const 0x1.999999999999ap-4 (;=0.1;)))
  (table (;0;) 1 funcref)
  (memory (;0;) 1)
  (tag $error (type 0) (param i32))
  (elem (;0;) (i32.const 0) func $log)
  (data (;0;) (i32.const 0) "(func \22\00"))
