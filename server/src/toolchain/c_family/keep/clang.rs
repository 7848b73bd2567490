//! Making clang keep the functions that it would inline or drop.
//!
//! The standalone build stops after the front end, with every function emitted. Here the user's
//! functions get a linkage that the optimiser may not discard, and the build goes on. The source
//! is left alone, so headers, macros and templates need no care and no line moves. The library's
//! own inline functions keep their linkage and are dropped as usual.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

/// Rewrites LLVM IR with debug information.
pub fn keep_functions(ir: &str, is_users: impl Fn(&Path) -> bool) -> String {
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^!DIFile\(filename: "([^"]*)", directory: "([^"]*)""#).unwrap());
    let mut users_files = HashSet::new();
    let mut file_of_function = HashMap::new();
    for (id, node) in ir.lines().filter_map(|line| line.strip_prefix('!')?.split_once(" = ")) {
        if node.starts_with("distinct !DISubprogram(") {
            file_of_function.insert(id, id_after(node, " file: !"));
        } else if let Some(file) = FILE.captures(node)
            && is_users(&unescape(&file[2]).join(unescape(&file[1])))
        {
            users_files.insert(id);
        }
    }
    let kept = |line: &str| {
        let (linkage, rest) = line.strip_prefix("define ")?.split_once(' ')?;
        let file = (*file_of_function.get(id_after(rest, " !dbg !")?)?)?;
        users_files.get(file)?;
        match linkage {
            // Its callers and the code that takes its address stay as they are in position-independent code too.
            "internal" => Some(format!("define dso_local {rest}")),
            "available_externally" => Some(format!("define {rest}")),
            "linkonce_odr" => Some(format!("define weak_odr {rest}")),
            _ => None,
        }
    };
    let mut rewritten = String::with_capacity(ir.len());
    for line in ir.split_inclusive('\n') {
        rewritten.push_str(kept(line).as_deref().unwrap_or(line));
    }
    rewritten
}

pub fn id_after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.rsplit_once(label)?.1.split(|character: char| !character.is_ascii_digit()).next()
}

/// LLVM writes a backslash as `\\`, and other special bytes as `\` and two hexadecimal digits.
pub fn unescape(text: &str) -> PathBuf {
    let text = text.replace(r"\\", r"\5C");
    let mut pieces = text.split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16));
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_users_functions_change_their_linkage() {
        let metadata = r#"
!1 = !DIFile(filename: "caf\C3\A9.c", directory: "/p")
!2 = !DIFile(filename: "/usr/include/vector", directory: "")
!10 = distinct !DISubprogram(name: "f", scope: !2, file: !1, line: 1)
!20 = distinct !DISubprogram(name: "f", scope: !1, file: !2, line: 1)
"#;
        let check = |before: &str, function: &str, after: &str| {
            let ir = |linkage| format!("define {linkage}i32 @f() #0 {function} {{{metadata}");
            assert_eq!(keep_functions(&ir(before), |path| path == Path::new("/p/café.c")), ir(after));
        };
        check("internal ", "!dbg !10", "dso_local ");
        check("available_externally ", "!dbg !10", "");
        check("linkonce_odr hidden ", "!dbg !10", "weak_odr hidden ");
        check("hidden ", "!dbg !10", "hidden ");
        check("linkonce_odr ", "!dbg !20", "linkonce_odr ");
        check("internal ", "", "internal ");
    }
}
