(component
  (core module (func $first (drop (i32.const 1))))
  (core module (func $second (call $second))))
