//! The kinds of nodes, under rustc's own names.

/// Declares [`Kind`] with its names, so that the two cannot fall out of step.
macro_rules! kinds {
    ($($kind:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($kind,)*
        }

        impl Kind {
            /// In the order of their numbers, with the kinds of a family together.
            pub const ALL: &[Kind] = &[$(Kind::$kind,)*];

            /// Such as `TerminatorKind::Assert`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Kind::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    Block = "BasicBlockData",
    Local = "LocalDecl",

    Assign = "StatementKind::Assign",
    SetDiscriminant = "StatementKind::SetDiscriminant",
    Intrinsic = "StatementKind::Intrinsic",
    StorageLive = "StatementKind::StorageLive",
    StorageDead = "StatementKind::StorageDead",
    FakeRead = "StatementKind::FakeRead",
    Deinit = "StatementKind::Deinit",
    Retag = "StatementKind::Retag",
    PlaceMention = "StatementKind::PlaceMention",
    AscribeUserType = "StatementKind::AscribeUserType",
    Coverage = "StatementKind::Coverage",
    ConstEvalCounter = "StatementKind::ConstEvalCounter",
    DropHint = "StatementKind::BackwardIncompatibleDropHint",
    Nop = "StatementKind::Nop",
    OtherStatement = "StatementKind::Other",

    Goto = "TerminatorKind::Goto",
    SwitchInt = "TerminatorKind::SwitchInt",
    UnwindResume = "TerminatorKind::UnwindResume",
    UnwindTerminate = "TerminatorKind::UnwindTerminate",
    Return = "TerminatorKind::Return",
    Unreachable = "TerminatorKind::Unreachable",
    Drop = "TerminatorKind::Drop",
    Call = "TerminatorKind::Call",
    TailCall = "TerminatorKind::TailCall",
    Assert = "TerminatorKind::Assert",
    Yield = "TerminatorKind::Yield",
    CoroutineDrop = "TerminatorKind::CoroutineDrop",
    FalseEdge = "TerminatorKind::FalseEdge",
    FalseUnwind = "TerminatorKind::FalseUnwind",
    InlineAsm = "TerminatorKind::InlineAsm",
    OtherTerminator = "TerminatorKind::Other",

    BoundsCheck = "AssertKind::BoundsCheck",
    Overflow = "AssertKind::Overflow",
    OverflowNeg = "AssertKind::OverflowNeg",
    DivisionByZero = "AssertKind::DivisionByZero",
    RemainderByZero = "AssertKind::RemainderByZero",
    ResumedAfterReturn = "AssertKind::ResumedAfterReturn",
    ResumedAfterPanic = "AssertKind::ResumedAfterPanic",
    ResumedAfterDrop = "AssertKind::ResumedAfterDrop",
    MisalignedPointer = "AssertKind::MisalignedPointerDereference",
    NullPointer = "AssertKind::NullPointerDereference",
    InvalidEnum = "AssertKind::InvalidEnumConstruction",
    OtherAssert = "AssertKind::Other",

    Use = "Rvalue::Use",
    Repeat = "Rvalue::Repeat",
    Ref = "Rvalue::Ref",
    ThreadLocalRef = "Rvalue::ThreadLocalRef",
    RawPtr = "Rvalue::RawPtr",
    Len = "Rvalue::Len",
    Cast = "Rvalue::Cast",
    BinaryOp = "Rvalue::BinaryOp",
    NullaryOp = "Rvalue::NullaryOp",
    UnaryOp = "Rvalue::UnaryOp",
    Discriminant = "Rvalue::Discriminant",
    Aggregate = "Rvalue::Aggregate",
    ShallowInitBox = "Rvalue::ShallowInitBox",
    CopyForDeref = "Rvalue::CopyForDeref",
    WrapUnsafeBinder = "Rvalue::WrapUnsafeBinder",
    OtherRvalue = "Rvalue::Other",

    Array = "AggregateKind::Array",
    Tuple = "AggregateKind::Tuple",
    Adt = "AggregateKind::Adt",
    Closure = "AggregateKind::Closure",
    Coroutine = "AggregateKind::Coroutine",
    PointerFromParts = "AggregateKind::RawPtr",
    OtherAggregate = "AggregateKind::Other",

    Copy = "Operand::Copy",
    Move = "Operand::Move",
    Constant = "Operand::Constant",
    RuntimeChecks = "Operand::RuntimeChecks",
    OtherOperand = "Operand::Other",

    Deref = "ProjectionElem::Deref",
    Field = "ProjectionElem::Field",
    Index = "ProjectionElem::Index",
    ConstantIndex = "ProjectionElem::ConstantIndex",
    Subslice = "ProjectionElem::Subslice",
    Downcast = "ProjectionElem::Downcast",
    Subtype = "ProjectionElem::Subtype",
    UnwrapUnsafeBinder = "ProjectionElem::UnwrapUnsafeBinder",
    OtherProjection = "ProjectionElem::Other",
}

impl Kind {
    /// Such as `TerminatorKind`. A kind without variants is its own family.
    pub fn family(self) -> &'static str {
        self.name().split_once("::").map_or(self.name(), |(family, _)| family)
    }

    pub fn is_unknown(self) -> bool {
        use Kind::*;
        matches!(
            self,
            OtherStatement
                | OtherTerminator
                | OtherAssert
                | OtherRvalue
                | OtherAggregate
                | OtherOperand
                | OtherProjection
        )
    }

    /// Whether it is a statement that only tells the compiler something, and makes no code.
    pub fn is_marker(self) -> bool {
        use Kind::*;
        matches!(
            self,
            StorageLive
                | StorageDead
                | FakeRead
                | Deinit
                | Retag
                | PlaceMention
                | AscribeUserType
                | Coverage
                | ConstEvalCounter
                | DropHint
                | Nop
        )
    }
}
