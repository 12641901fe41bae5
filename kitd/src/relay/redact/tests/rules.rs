use super::super::Redactor;
#[test]
fn assignment() {
    let redacted = Redactor::default().redact(&format!(
        "DB_PASSWORD={} GH=ghp_{} make",
        "hunter22",
        "aB3".repeat(12)
    ));
    assert_eq!(redacted.text, "DB_PASSWORD=[redacted: password] GH=[redacted: GitHub token] make");
}
