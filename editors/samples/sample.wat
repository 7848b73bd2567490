;; A sample for irlens. This copy is yours to change.
;;
;; Try this: delete the line `i32.popcnt`, and do not save.
;; The lens shows by how much each count has changed.

(module
  (func $different_bits (param $a i32) (param $b i32) (result i32)
    local.get $a
    local.get $b
    i32.xor
    i32.popcnt
  )
)
