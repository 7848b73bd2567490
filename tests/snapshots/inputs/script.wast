(module (func $f (export "f") (result i32) (i32.const 1)))
(assert_return (invoke "f") (i32.const 1))
(module (func $f (param i64) (result i64) (i64.add (local.get 0) (i64.const 1))))
