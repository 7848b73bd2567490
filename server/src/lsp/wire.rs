//! Messages to and from bytes.

use std::io::{self, BufRead, Read, Write};
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// Well above the 170 MB of text that the largest real binaries print as.
const MAX_MESSAGE_BYTES: u64 = 1 << 30;
const MAX_HEADER_LINE_BYTES: u64 = 4096;

/// The next message's content, or `None` at the end of input. After an error, no message can be found again.
pub fn read_message(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let invalid = |message: String| io::Error::new(io::ErrorKind::InvalidData, message);
    let mut length: Option<u64> = None;
    let length = loop {
        let mut line = String::new();
        if input.take(MAX_HEADER_LINE_BYTES).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match (line.trim().split_once(':'), length) {
            (Some((name, value)), _) if name.eq_ignore_ascii_case("Content-Length") => {
                length = Some(value.trim().parse().map_err(|_| invalid(format!("bad header {:?}", line.trim())))?);
            }
            (None, Some(length)) if line.trim().is_empty() => break length,
            _ => {}
        }
    };
    if length > MAX_MESSAGE_BYTES {
        return Err(invalid(format!("a message of {length} bytes is over the limit of {MAX_MESSAGE_BYTES}")));
    }
    let mut content = Vec::new();
    input.take(length).read_to_end(&mut content)?;
    Ok((content.len() as u64 == length).then_some(content))
}

pub fn write_message(output: &mut impl Write, content: &[u8]) -> io::Result<()> {
    write!(output, "Content-Length: {}\r\n\r\n", content.len())?;
    output.write_all(content)?;
    output.flush()
}

/// A large result as finished JSON. A tree of values, which is all that the library takes, costs many times as much.
pub fn to_json(result: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(result).expect("results are JSON values")
}

/// An editor's buffer may hold half a surrogate pair, or bytes that are not UTF-8. Dropping that edit would
/// leave our text different from the editor's for good, so they become U+FFFD.
pub fn parse_json(content: &[u8]) -> serde_json::Result<Value> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\.")
            .expect("a valid pattern")
    });
    serde_json::from_slice(content).or_else(|_| {
        let replace = |found: &Captures| found.get(1).map_or(&found[0], |_| br"\ufffd").to_vec();
        serde_json::from_str(&String::from_utf8_lossy(&ESCAPE.replace_all(content, replace)))
    })
}
