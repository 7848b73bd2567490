;; The others in this folder are this module as wabt 1.0 and Binaryen 121 print it.
(module
  (import "env" "log" (func $log (param i32)))
  (memory 1)
  (table 1 funcref)
  (tag $error (param i32))
  (func $at (export "at(int*, int)") (param $p i32) (param $i i32) (result i32)
    (i32.load offset=4 (i32.add (local.get $p) (i32.shl (local.get $i) (i32.const 2)))))
  (func $guarded (export "guarded") (param $x i32)
    try
      try
        (call_indirect (param i32) (local.get $x) (i32.const 0))
      delegate 0
    catch $error
      call $log
    catch_all
      rethrow 0
    end)
  (func $pair (export "pair") (result i32 f64) (i32.const 1) (f64.const 0.1))
  (elem (i32.const 0) $log)
  (data (i32.const 0) "(func \"\00"))
