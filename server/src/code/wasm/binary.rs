//! Finds the core modules in a binary: the file itself, or those nested in a component.

use wasmparser::{Encoding, Parser, Payload, Validator};

use super::module::ModuleDecoder;
use super::{BinaryError, FEATURES, Module};
use crate::code::Bytes;

/// All that could be read of a binary. Function bodies are not validated yet.
#[derive(Default)]
pub struct Binary {
    /// In the order of the file.
    pub modules: Vec<Module>,
    /// Faults outside function bodies.
    pub errors: Vec<BinaryError>,
    /// Damage to custom sections, which leaves a module valid.
    pub warnings: Vec<BinaryError>,
}

impl Binary {
    pub const MAGIC: &[u8] = b"\0asm";

    pub fn decode(bytes: &Bytes) -> Self {
        Self::decode_with(bytes, None)
    }

    /// `debug_file` holds the names and the debug information that were split off the module.
    pub fn decode_with(bytes: &Bytes, debug_file: Option<&Bytes>) -> Self {
        let mut binary = Self::default();
        if !bytes.starts_with(Self::MAGIC) {
            let cause = if bytes.is_empty() { "it is empty" } else { "it does not start with `\\0asm`" };
            binary.errors.push(BinaryError {
                offset: 0,
                message: format!("not a WebAssembly binary: {cause}; build or download it again"),
            });
            return binary;
        }

        let mut parser = Parser::new(0);
        parser.set_features(FEATURES);
        // Each module has a validator of its own, so a fault in a component's wiring costs no counts.
        let mut wiring = Parser::is_component(bytes).then(|| Validator::new_with_features(FEATURES));
        let mut open: Option<ModuleDecoder> = None;
        for payload in parser.parse_all(bytes) {
            let payload = match payload {
                Ok(payload) => payload,
                Err(error) => {
                    let function = open.as_ref().and_then(ModuleDecoder::next_body);
                    binary.add_parse_error(error.into(), bytes.len(), function);
                    break;
                }
            };
            if matches!(payload, Payload::Version { encoding: Encoding::Module, .. }) {
                open = Some(ModuleDecoder::new(bytes, debug_file));
            }
            if let Some(module) = &mut open {
                if let Err(error) = module.read(&payload) {
                    binary.errors.push(error.into());
                    wiring = None;
                }
                if matches!(payload, Payload::End(_)) {
                    binary.finish(open.take());
                }
            }
            if let Some(Err(error)) = wiring.as_mut().map(|validator| validator.payload(&payload)) {
                binary.errors.push(error.into());
                wiring = None;
            }
        }
        binary.finish(open);
        for module in &mut binary.modules {
            module.is_in_faulty_file = !binary.errors.is_empty();
        }
        binary
    }

    fn finish(&mut self, decoder: Option<ModuleDecoder>) {
        self.modules.extend(decoder.map(|decoder| decoder.finish(&mut self.warnings)));
    }

    fn add_parse_error(&mut self, mut error: BinaryError, length: usize, function: Option<u32>) {
        let is_cut_short = error.message.starts_with("unexpected end-of-file");
        if is_cut_short {
            error.message = format!("the file is truncated or a size in it is wrong: it ends after {length} bytes");
        }
        if let Some(index) = function {
            error.message.push_str(&format!(", in the body of func[{index}]"));
        }
        if is_cut_short {
            error.message.push_str("; build or download it again");
        }
        self.errors.push(error);
    }
}
