//! Messages to and from bytes.

use std::io::{self, BufRead, Read, Write};
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde::Serialize;
use serde_json::Value;
use tower_lsp_server::jsonrpc::Response;

/// Well above the 170 MB of text that the largest real binaries print as.
const MAX_MESSAGE_BYTES: u64 = 1 << 30;
const MAX_HEADER_LINE_BYTES: u64 = 4096;
/// The only key of a result that [`prewritten`] made.
const PREWRITTEN: &str = "$prewritten";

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

/// A large result as finished JSON. The library takes only a tree of values, which costs many times as much.
pub fn prewritten(result: &impl Serialize) -> Value {
    let json = serde_json::to_string(result).expect("results are JSON values");
    Value::Object([(PREWRITTEN.to_owned(), json.into())].into_iter().collect())
}

pub fn encode_response(response: &Response) -> Vec<u8> {
    match response.result().and_then(|result| result[PREWRITTEN].as_str()) {
        Some(json) => {
            let id = serde_json::to_vec(response.id()).expect("an id is a JSON value");
            [br#"{"jsonrpc":"2.0","id":"#, &id[..], br#","result":"#, json.as_bytes(), b"}"].concat()
        }
        None => serde_json::to_vec(response).expect("messages are JSON values"),
    }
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
