(module
  (memory (export "memory") 1)

  ;; The sum of n integers at p. Stepping p is its one address op.
  (func $sum (param $p i32) (param $n i32) (result i32) (local $total i32)
    (loop $next
      (local.set $total (i32.add (local.get $total) (i32.load (local.get $p))))
      (local.set $p (i32.add (local.get $p) (i32.const 4)))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $total))

  (func $at (export "at") (param $p i32) (param $i i32) (result i32)
    (i32.load (i32.add (local.get $p) (i32.shl (local.get $i) (i32.const 2)))))

  (func $mean (export "mean") (param $p i32) (param $n i32) (result i32)
    (if (i32.eqz (local.get $n)) (then (return (i32.const 0))))
    (i32.div_s (call $sum (local.get $p) (local.get $n)) (local.get $n)))
)
