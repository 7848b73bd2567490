//! A client of the language server.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStderr, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Project;
use super::process::{PATIENCE, Process};

/// How long the server gets to end once its test has failed.
const GRACE: Duration = Duration::from_secs(5);

pub struct Client {
    server: Process,
    input: Option<ChildStdin>,
    log: Arc<Mutex<String>>,
    output: Receiver<(Instant, Value)>,
    /// When the last message that was waited for had come in whole, before it was parsed.
    pub last_arrival: Instant,
    /// What the server sent unasked and no test has taken yet.
    pub unread: Vec<Value>,
    pub capabilities: Value,
    counter: i64,
}

impl Client {
    pub fn start(project: &Project) -> Self {
        Self::start_with(project, json!({}))
    }

    /// `setup` is laid over the parameters of `initialize`.
    pub fn start_with(project: &Project, setup: Value) -> Self {
        let mut command = project.command();
        command.args(["serve", "--stdio"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let log = collect_log(server.stderr.take().unwrap());
        let mut reader = BufReader::new(server.stdout.take().unwrap());
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut reader)).try_for_each(|message| sender.send(message))
        });
        let input = server.stdin.take();
        let mut client = Self {
            server: Process::new(server, PATIENCE),
            input,
            log,
            output,
            last_arrival: Instant::now(),
            unread: Vec::new(),
            capabilities: Value::Null,
            counter: 0,
        };

        let mut params = json!({
            "workspaceFolders": [{ "uri": project.uri(""), "name": "project" }],
            "capabilities": {
                "window": { "showDocument": { "support": true }, "workDoneProgress": true },
                "workspace": { "codeLens": { "refreshSupport": true } },
            },
        });
        params.as_object_mut().unwrap().extend(setup.as_object().unwrap().clone());
        if let Some(options) = params.get_mut("initializationOptions").and_then(Value::as_object_mut) {
            leave_out_previews(options.entry("settings").or_insert(json!({})));
        }
        client.capabilities = client.request("initialize", params)["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn send_raw(&mut self, content: &[u8]) {
        let message = [format!("Content-Length: {}\r\n\r\n", content.len()).as_bytes(), content].concat();
        self.send_bytes(&message);
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        let input = self.input.as_mut().unwrap();
        self.server.with_limit(|| input.write_all(bytes)).expect("the server has ended or has stopped reading");
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_raw(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string().as_bytes());
    }

    pub fn send_request(&mut self, method: &str, params: Value) -> i64 {
        let id = self.next_number();
        self.send_raw(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string().as_bytes());
        id
    }

    pub fn response(&mut self, id: i64) -> Value {
        self.take(|message| message["id"] == id && message.get("method").is_none())
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send_request(method, params);
        let mut response = self.response(id);
        assert_eq!(response.get("error"), None);
        response["result"].take()
    }

    /// The first message that fits, waiting for it if need be.
    pub fn take(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(position) = self.unread.iter().position(&fits) {
                return self.unread.remove(position);
            }
            assert!(self.receive(deadline), "the server did not answer in time, after {:#?}", self.unread);
        }
    }

    /// Adds the server's next message to `unread`. Returns false if none comes before the deadline.
    pub fn receive(&mut self, deadline: Instant) -> bool {
        let Some(time_left) = deadline.checked_duration_since(Instant::now()) else { return false };
        let message;
        (self.last_arrival, message) = match self.output.recv_timeout(time_left) {
            Ok(received) => received,
            Err(RecvTimeoutError::Timeout) => return false,
            Err(RecvTimeoutError::Disconnected) => panic!("the server has ended, after {:#?}", self.unread),
        };
        match message["method"].as_str().filter(|_| message.get("id").is_some()) {
            // What the user decides is left to the test.
            None | Some("workspace/applyEdit" | "window/showMessageRequest") => {}
            Some("window/showDocument") => self.answer(&message, json!({ "success": true })),
            Some(_) => self.answer(&message, Value::Null),
        }
        self.unread.push(message);
        true
    }

    pub fn answer(&mut self, request: &Value, result: Value) {
        self.send_raw(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }).to_string().as_bytes());
    }

    /// The server's next request of a method, which `answer` is to be given.
    pub fn next_request(&mut self, method: &str) -> Value {
        self.take(|message| message["method"] == method)
    }

    /// Applies the server's next edit and saves it, as the clients in `editors/` do. Returns the file's URI.
    pub fn apply_next_edit(&mut self) -> String {
        let request = self.next_request("workspace/applyEdit");
        let uri = super::edits::apply_to_disk(&request["params"]["edit"]);
        self.answer(&request, json!({ "applied": true }));
        uri
    }

    /// The message of a command that must fail.
    pub fn refusal(&mut self, command: &str, argument: Value) -> String {
        let id = self.send_request("workspace/executeCommand", json!({ "command": command, "arguments": [argument] }));
        let response = self.response(id);
        response["error"]["message"].as_str().unwrap_or_else(|| panic!("not refused: {response}")).to_owned()
    }

    /// The parameters of the next message of a method.
    pub fn next(&mut self, method: &str) -> Value {
        self.take(|message| message["method"] == method)["params"].take()
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        let language = if uri.starts_with("file:") { "plaintext" } else { "wat" };
        let document = json!({ "uri": uri, "languageId": language, "version": self.next_number(), "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn close(&mut self, uri: &str) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } }));
    }

    /// Writes the file and says so, as an editor does.
    pub fn save(&mut self, project: &Project, path: &str, text: &str) {
        project.write(path, text);
        self.notify("textDocument/didSave", json!({ "textDocument": { "uri": project.uri(path) } }));
    }

    /// Takes diagnostics until their messages, each as `LINE: MESSAGE`, are these.
    pub fn await_diagnostics(&mut self, expected: &[&str]) -> Vec<Value> {
        let text =
            |found: &Value| format!("{}: {}", found["range"]["start"]["line"], found["message"].as_str().unwrap());
        loop {
            let found = self.next("textDocument/publishDiagnostics")["diagnostics"].as_array().unwrap().clone();
            let texts: Vec<String> = found.iter().map(text).collect();
            if texts == expected {
                return found;
            }
            println!("waiting at {texts:#?}");
        }
    }

    /// Returns the new version.
    pub fn change(&mut self, uri: &str, change: Value) -> i64 {
        let version = self.next_number();
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] }),
        );
        version
    }

    pub fn edit(&mut self, uri: &str, from: (u32, u32), to: (u32, u32), text: &str) -> i64 {
        self.change(uri, json!({ "range": { "start": position(from), "end": position(to) }, "text": text }))
    }

    pub fn set_text(&mut self, uri: &str, text: &str) -> i64 {
        self.change(uri, json!({ "text": text }))
    }

    pub fn lenses(&mut self, uri: &str) -> Vec<Value> {
        self.request("textDocument/codeLens", json!({ "textDocument": { "uri": uri } }))
            .as_array()
            .cloned()
            .unwrap_or_default()
    }

    /// Each as `LINE: TITLE`, the line counted from 0.
    pub fn titles(&mut self, uri: &str) -> Vec<String> {
        let title = |lens: &Value| {
            format!("{}: {}", lens["range"]["start"]["line"], lens["command"]["title"].as_str().unwrap())
        };
        self.lenses(uri).iter().map(title).collect()
    }

    /// Asks again each time that the server says that lenses have changed, as an editor does.
    pub fn titles_when(&mut self, uri: &str, holds: impl Fn(&[String]) -> bool) -> Vec<String> {
        loop {
            let titles = self.titles(uri);
            if holds(&titles) {
                return titles;
            }
            self.next("workspace/codeLens/refresh");
        }
    }

    /// Likewise, but asks only once it has been told to.
    pub fn titles_when_told(&mut self, uri: &str, holds: impl Fn(&[String]) -> bool) {
        self.unread.clear();
        self.next("workspace/codeLens/refresh");
        self.titles_when(uri, holds);
    }

    pub fn hover(&mut self, uri: &str, at: (u32, u32)) -> Option<String> {
        let hover =
            self.request("textDocument/hover", json!({ "textDocument": { "uri": uri }, "position": position(at) }));
        hover["contents"]["value"].as_str().map(str::to_owned)
    }

    pub fn diagnostics(&mut self, version: i64) -> Vec<Value> {
        let is_wanted = |message: &Value| {
            message["method"] == "textDocument/publishDiagnostics" && message["params"]["version"] == version
        };
        self.take(is_wanted)["params"]["diagnostics"].as_array().unwrap().clone()
    }

    pub fn execute(&mut self, command: &str, arguments: Value) -> Value {
        self.request("workspace/executeCommand", json!({ "command": command, "arguments": arguments }))
    }

    pub fn configure(&mut self, mut settings: Value) {
        leave_out_previews(&mut settings);
        self.notify("workspace/didChangeConfiguration", json!({ "settings": { "irlens": settings } }));
    }

    /// Ends the input, as when the editor dies.
    pub fn hang_up(&mut self) {
        self.input = None;
    }

    /// What the server has written to standard error so far.
    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub fn server_id(&self) -> u32 {
        self.server.id()
    }

    /// With the signal that cannot be caught.
    pub fn kill_server(&mut self) {
        self.server.kill();
    }

    /// Waits with the server's input as it is.
    pub fn exit_status(self) -> i32 {
        self.server.wait(PATIENCE).expect("the server did not exit").code().unwrap()
    }

    fn next_number(&mut self) -> i64 {
        self.counter += 1;
        self.counter
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.hang_up();
        if std::thread::panicking() {
            self.server.wait(GRACE);
            println!("The server's standard error:\n{}", self.log());
        } else {
            self.server.wait(PATIENCE).expect("the server did not exit at the end of its input");
        }
    }
}

/// On a busy machine any unit counts as slow. So a test gets previews only if its settings speak of them.
fn leave_out_previews(settings: &mut Value) {
    if settings.is_object() && !settings.to_string().contains("preview") {
        settings["build.preview"] = false.into();
    }
}

fn collect_log(stderr: ChildStderr) -> Arc<Mutex<String>> {
    let log = Arc::new(Mutex::new(String::new()));
    let shared = Arc::clone(&log);
    std::thread::spawn(move || {
        for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
            let mut log = shared.lock().unwrap();
            log.push_str(&String::from_utf8_lossy(&line));
            log.push('\n');
        }
    });
    log
}

fn position((line, character): (u32, u32)) -> Value {
    json!({ "line": line, "character": character })
}

fn read_message(reader: &mut impl BufRead) -> Option<(Instant, Value)> {
    let mut lines = reader.by_ref().lines().map_while(Result::ok);
    let length = lines.next()?.strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    assert_eq!(lines.next()?, "");
    let mut content = vec![0; length];
    reader.read_exact(&mut content).ok()?;
    Some((Instant::now(), serde_json::from_slice(&content).unwrap()))
}
