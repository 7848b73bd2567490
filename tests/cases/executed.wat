(module
  (memory (export "memory") 1)
  (table funcref (elem $double $square))

  ;; Blocks: entry (1 inst), then (1), else (4, one a call), after the `if`, exit.
  (func $factorial (export "factorial") (param $n i64) (result i64)
    (if (result i64) (i64.eqz (local.get $n))
      (then (i64.const 1))
      (else (i64.mul (local.get $n) (call $factorial (i64.sub (local.get $n) (i64.const 1)))))))

  ;; Blocks: entry, case 0 (1 inst), case 1 (3), default (5), exit, which only the default reaches.
  (func $pick (param i32) (result i32)
    (block (block (block (br_table 0 1 2 (local.get 0)))
      (return (i32.const 10)))
      (return (i32.add (i32.const 10) (i32.const 1))))
    (i32.add (i32.const 10) (i32.add (i32.const 1) (i32.const 1))))

  ;; Blocks: entry, loop (5 insts), after the `br_if`, after the loop, exit.
  (func $pick_each (export "pick_each") (param $n i32) (result i32) (local $i i32) (local $sum i32)
    (loop $next
      (local.set $sum (i32.add (local.get $sum) (call $pick (local.get $i))))
      (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n))))
    (local.get $sum))

  (func $double (param f32) (result f32) (f32.add (local.get 0) (local.get 0)))
  (func $square (param f32) (result f32) (f32.mul (local.get 0) (local.get 0)))
  (func $apply (export "apply") (param i32 f32) (result f32)
    (call_indirect (param f32) (result f32) (local.get 1) (local.get 0)))

  ;; An entry block of 8 insts, of which 2 have run when the division traps.
  (func $divide (export "divide") (param i32) (result i32)
    (i32.div_u (i32.const 1) (local.get 0))
    (i32.add (i32.const 2))
    (i32.load (i32.shl (i32.const 0) (i32.const 2)))
    return)

  ;; Blocks: entry, then (2 insts), the missing else, after the `if`, exit.
  (func $maybe (export "maybe") (param i32)
    (if (local.get 0) (then (drop (call $pick (i32.const 0))))))
  (func $both (export "both")
    (drop (call $pick (i32.const 1)))
    (call $maybe (i32.const 1)))

  (func $forever (export "forever") (loop (br 0)))
  (func $grow (export "grow") (param i32) (result i32) (memory.grow (local.get 0))))
