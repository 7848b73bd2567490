(module
 (type $0 (func (param i32)))
 (type $1 (func (param i32 i32) (result i32)))
 (type $2 (func (result i32 f64)))
 (import "env" "log" (func $log (type $0) (param i32)))
 (memory $0 1)
 (data $0 (i32.const 0) "(func \"\00")
 (table $0 1 funcref)
 (elem $0 (i32.const 0) $log)
 (tag $error (param i32))
 (export "at(int*, int)" (func $at))
 (export "guarded" (func $guarded))
 (export "pair" (func $pair))
 (func $at (type $1) (param $p i32) (param $i i32) (result i32)
  (i32.load offset=4
   (i32.add
    (local.get $p)
    (i32.shl
     (local.get $i)
     (i32.const 2)
    )
   )
  )
 )
 (func $guarded (type $0) (param $x i32)
  (try $label
   (do
    (try
     (do
      (call_indirect $0 (type $0)
       (local.get $x)
       (i32.const 0)
      )
     )
     (delegate $label)
    )
   )
   (catch $error
    (call $log
     (pop i32)
    )
   )
   (catch_all
    (rethrow $label)
   )
  )
 )
 (func $pair (type $2) (result i32 f64)
  (tuple.make 2
   (i32.const 1)
   (f64.const 0.1)
  )
 )
)

