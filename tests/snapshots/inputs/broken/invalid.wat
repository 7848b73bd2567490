(module
  (func $good (result i32) (i32.const 1))
  (func $bad (result i32) (i32.add (i32.const 1))))
