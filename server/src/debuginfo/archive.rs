//! The objects inside a static library (`.a`) or a Rust library (`.rlib`).

use object::read::archive::ArchiveFile;

#[derive(Debug, PartialEq, Eq)]
pub struct Archive<'a> {
    pub objects: Vec<Member<'a>>,
    /// What kept further members from being read.
    pub errors: Vec<ArchiveError>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Member<'a> {
    pub name: String,
    pub bytes: &'a [u8],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArchiveError {
    #[error("the archive is damaged: {0}; build it again")]
    Damaged(String),
    #[error("a thin archive holds no code; name the objects that it lists")]
    Thin,
    #[error("`{0}` is LLVM bitcode, which is not compiled yet; build without link-time optimisation")]
    Bitcode(String),
    #[error("`{0}` is an object in a format that irlens does not read; it reads WebAssembly, ELF, Mach-O and COFF")]
    Unknown(String),
    #[error(
        "`{0}` is left out, since WebAssembly and machine code are never added; take it out of the archive and name it"
    )]
    Mixed(String),
}

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::archive::MAGIC) || bytes.starts_with(&object::archive::THIN_MAGIC)
}

pub fn is_bitcode(bytes: &[u8]) -> bool {
    matches!(bytes, [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..])
}

/// `is_supported` tells from its content whether a member can be measured.
///
/// Fails if something is wrong and no object could be read. A library without code is no error.
pub fn read(bytes: &[u8], is_supported: fn(&[u8]) -> bool) -> Result<Archive<'_>, ArchiveError> {
    let file = ArchiveFile::parse(bytes).map_err(damaged)?;
    if file.is_thin() {
        return Err(ArchiveError::Thin);
    }
    let (mut objects, mut errors) = (Vec::new(), Vec::new());
    for member in file.members() {
        let (name, bytes) = match member.and_then(|member| Ok((member.name(), member.data(bytes)?))) {
            Ok((name, bytes)) => (String::from_utf8_lossy(name).into_owned(), bytes),
            Err(error) => {
                errors.push(damaged(error));
                break;
            }
        };
        match bytes {
            // rustc wraps its metadata in an object of the target's format.
            _ if name.starts_with("lib.rmeta") => {}
            _ if is_supported(bytes) => objects.push(Member { name, bytes }),
            _ if is_bitcode(bytes) => errors.push(ArchiveError::Bitcode(name)),
            _ if name.ends_with(".o") || name.ends_with(".obj") => errors.push(ArchiveError::Unknown(name)),
            _ => {}
        }
    }
    if objects.is_empty() && !errors.is_empty() {
        return Err(errors.swap_remove(0));
    }
    Ok(Archive { objects, errors })
}

fn damaged(error: object::Error) -> ArchiveError {
    ArchiveError::Damaged(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const WASM: &[u8] = b"\0asm\x01\0\0\0";
    const BITCODE: &[u8] = b"BC\xc0\xde";

    fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
        let mut bytes = b"!<arch>\n".to_vec();
        for (name, data) in members {
            let (name, size) = (format!("{name}/"), data.len());
            bytes.extend(format!("{name:<16}{:<12}{:<6}{:<6}{:<8}{size:<10}`\n", 0, 0, 0, 644).bytes());
            bytes.extend(*data);
        }
        bytes
    }

    #[track_caller]
    fn check(bytes: &[u8], expected: Result<(&[&str], usize), ArchiveError>) {
        assert!(is_archive(bytes));
        let found = read(bytes, |member| member.starts_with(b"\0asm")).map(|archive| {
            let names: Vec<_> = archive.objects.into_iter().map(|member| member.name).collect();
            (names.join(" "), archive.errors.len())
        });
        assert_eq!(found, expected.map(|(names, errors)| (names.join(" "), errors)));
    }

    #[test]
    fn only_objects_are_members() {
        let members = [("lib.rmeta", WASM), ("a.o", WASM), ("notes", b"text"), ("b.o", WASM)];
        check(&archive(&members), Ok((&["a.o", "b.o"], 0)));
        check(&archive(&[("lib.rmeta", WASM)]), Ok((&[], 0)));
    }

    #[test]
    fn other_formats_are_named() {
        let bitcode = archive(&[("lib.rmeta", WASM), ("a.o", BITCODE)]);
        check(&bitcode, Err(ArchiveError::Bitcode("a.o".into())));
        check(&archive(&[("a.o", b"XCOF")]), Err(ArchiveError::Unknown("a.o".into())));
        check(b"!<thin>\n", Err(ArchiveError::Thin));
    }

    #[test]
    fn a_bad_member_spares_the_others() {
        check(&archive(&[("a.o", BITCODE), ("b.o", WASM)]), Ok((&["b.o"], 1)));
        let whole = archive(&[("a.o", WASM), ("b.o", WASM)]);
        check(&whole[..whole.len() - 3], Ok((&["a.o"], 1)));
    }
}
