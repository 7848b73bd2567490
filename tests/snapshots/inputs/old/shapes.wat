(module
  (import "env" "log" (func $log (param i32)))
  (memory 1)
  (func $area (export "area") (param i32 i32) (result i32)
    (i32.mul (local.get 0) (local.get 1)))
  (func $width (export "width") (param $shape i32) (result i32)
    (i32.load (i32.add (local.get $shape) (i32.const 4))))
  (func $trace (param i32)
    (call $log (local.get 0))))
