//! A function body together with the declarations that give it meaning.

use std::ops::{Deref, Range};
use std::sync::Arc;

use wasmparser::{
    BinaryReader, FuncToValidate, FuncType, FuncValidatorAllocations, FunctionBody, ValidatorResources,
    WasmModuleResources,
};

use super::validation::{Listener, Validator, validate};
use super::{BinaryError, FEATURES};
use crate::code::Bytes;

/// Cheap to clone, and independent of the [`Module`](super::Module) that it came from.
#[derive(Clone)]
pub struct EncodedBody {
    declarations: ValidatorResources,
    index: u32,
    type_index: u32,
    bytes: Bytes,
    /// Locals and code, without the size field.
    range: Range<usize>,
}

/// A body that has passed validation, so that reading it again cannot fail.
#[derive(Clone)]
pub struct ValidBody(EncodedBody);

impl EncodedBody {
    pub(super) fn new(declared: FuncToValidate<ValidatorResources>, bytes: &Bytes, range: Range<usize>) -> Self {
        Self {
            declarations: declared.resources,
            index: declared.index,
            type_index: declared.ty,
            bytes: Arc::clone(bytes),
            range,
        }
    }

    /// The same function with other locals and code.
    pub fn with_code(&self, code: &Bytes) -> Self {
        Self { bytes: Arc::clone(code), range: 0..code.len(), ..self.clone() }
    }

    pub fn validate(self) -> Result<ValidBody, BinaryError> {
        self.validator().validate(&self.reader())?;
        Ok(ValidBody(self))
    }

    /// Likewise, and tells `listener` of each operator. `spare` carries the validator's buffers from body to body.
    pub fn validate_for(
        self,
        listener: &mut impl Listener,
        spare: &mut FuncValidatorAllocations,
    ) -> Result<ValidBody, BinaryError> {
        let mut validator = self.validator_in(std::mem::take(spare));
        validate(&mut validator, &self.reader(), listener)?;
        *spare = validator.into_allocations();
        Ok(ValidBody(self))
    }

    pub fn size(&self) -> usize {
        self.range.len()
    }

    /// Its offsets count from the start of the file.
    pub fn reader(&self) -> FunctionBody<'_> {
        let code = &self.bytes[self.range.clone()];
        FunctionBody::new(BinaryReader::new_features(code, self.range.start as u64, FEATURES))
    }

    /// The encoded bytes between two offsets of [`Self::reader`].
    pub fn encoded(&self, range: Range<usize>) -> &[u8] {
        &self.bytes[range]
    }

    /// A validator that stands before the locals.
    pub fn validator(&self) -> Validator<'_> {
        self.validator_in(FuncValidatorAllocations::default())
    }

    fn validator_in(&self, allocations: FuncValidatorAllocations) -> Validator<'_> {
        FuncToValidate { resources: &self.declarations, index: self.index, ty: self.type_index, features: FEATURES }
            .into_validator(allocations)
    }

    pub fn declarations(&self) -> &ValidatorResources {
        &self.declarations
    }

    pub fn func_type(&self) -> &FuncType {
        self.func_type_at(self.type_index)
    }

    /// The type of an index that validation has found to be a function type.
    pub fn func_type_at(&self, type_index: u32) -> &FuncType {
        self.declarations.sub_type_at(type_index).expect("the type index was validated").unwrap_func()
    }

    /// Such as `(i32, i32) -> i64`. All references read `ref`: their types are numbered anew by each build.
    pub fn signature(&self) -> String {
        let ty = self.func_type();
        // A report keeps one for each function, so it gets just the room that the common types need.
        let mut text = String::with_capacity(5 * ty.params().len().max(1) + 7 * ty.results().len());
        let mut add = |before, types: &[wasmparser::ValType], after| {
            text.push_str(before);
            for (position, &ty) in types.iter().enumerate() {
                text.push_str(if position > 0 { ", " } else { "" });
                text.push_str(super::operator_text::type_name(ty));
            }
            text.push_str(after);
        };
        add("(", ty.params(), ")");
        match ty.results() {
            [] => {}
            results @ [_] => add(" -> ", results, ""),
            results => add(" -> (", results, ")"),
        }
        text
    }
}

impl Deref for ValidBody {
    type Target = EncodedBody;

    fn deref(&self) -> &EncodedBody {
        &self.0
    }
}
