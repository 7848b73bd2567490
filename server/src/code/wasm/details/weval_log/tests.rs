use super::*;

const LOG: &str = "Function func1: 2 blocks, 3 insts)
   specialized (4 times): 5 blocks, 6 insts
   virtstack: 8 reads (7 mem), 10 writes (9 mem)
   locals: 12 reads (11 mem), 14 writes (13 mem)
   live values at block starts: 15 (3 per block)
";

#[test]
fn each_number_goes_to_its_field() {
    let expected = Logged {
        log_index: 1,
        generic: Size { blocks: 2, insts: 3 },
        specializations: 4,
        specialized: Size { blocks: 5, insts: 6 },
        stack: Accesses { reads: 8, memory_reads: 7, writes: 10, memory_writes: 9 },
        locals: Accesses { reads: 12, memory_reads: 11, writes: 14, memory_writes: 13 },
        live_at_block_starts: 15,
        mean_live_at_block_starts: Some(3.0),
    };
    assert_eq!(parse_log(LOG), Ok(vec![expected]));
}

#[test]
fn what_surrounds_the_statistics_changes_nothing() {
    let each_line = |form: &str| LOG.lines().map(|line| form.replace("{}", line)).collect::<String>();
    let (heading, rest) = LOG.split_once('\n').unwrap();
    for log in [
        format!("Specializing functions...\n███░░ 1/2\r\u{1b}[2K{LOG}Function calls: 3\nDone."),
        each_line("[2026-01-01T00:00:00Z WARN  weval::eval] Failed to weval for directive func3\n{}\n"),
        each_line("2026-01-01T00:00:00.0000000Z \u{1b}[31m{}\u{1b}[0m \r\n"),
        each_line("{}\r"),
        format!("weval : {heading}\nAt line:1 char:1\n  + CategoryInfo : NotSpecified: ({heading}:String) []\n{rest}"),
        LOG.replace("insts)", "insts"),
    ] {
        assert_eq!(parse_log(&log), parse_log(LOG), "{log}");
    }
}

#[test]
fn a_log_cut_inside_a_function_is_refused() {
    let twice = LOG.repeat(2);
    for end in LOG.len() + "Function func".len()..twice.trim_end().len() {
        assert!(matches!(parse_log(&twice[..end]), Err(LogError::Incomplete { line: 6, .. })), "{end}");
    }
    assert_eq!(parse_log(&twice[5..]), Err(LogError::Headless(2)));
    let gap = twice.replacen("virtstack", "", 1);
    assert_eq!(parse_log(&gap), Err(LogError::Incomplete { line: 1, missing: "virtstack" }));
    assert_eq!(parse_log(&LOG.replace("15", &"9".repeat(20))), Err(LogError::TooLarge(5)));
}
