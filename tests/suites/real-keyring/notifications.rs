use kit_protocol::desktop::Notify;
use kit_tests::desktop::Desktop;

const NOTIFICATIONS: &str = "org.freedesktop.Notifications";

#[test]
fn a_notification_reaches_the_desktop_with_its_body_escaped() {
    let desktop = Desktop::start();
    let _server = desktop.pose_as(NOTIFICATIONS, "echo");
    let calls = desktop.monitor(NOTIFICATIONS);
    let outcome = desktop.world.kitctl(&["notify", "R&D ñ", r"<b>C:\new</b> & more"]);
    assert_eq!(outcome.shown(), "[exit 0]");
    calls.line_with("member=Notify");
    let arguments: Vec<_> = (0..10).map(|_| calls.line().unwrap().trim().to_owned()).collect();
    let body = r#"string "&lt;b&gt;C:\new&lt;/b&gt; &amp; more""#;
    let texts = [r#"string "kit""#, "uint32 0", r#"string """#, r#"string "R&D ñ""#, body];
    assert_eq!(arguments, [texts, ["array [", "]", "array [", "]", "int32 -1"]].concat());
}

#[test]
fn a_desktop_that_does_not_answer_gives_false() {
    let desktop = Desktop::start();
    let _server = desktop.pose_as(NOTIFICATIONS, "black-hole");
    let notify = Notify { title: "Hi".into(), timeout_ms: Some(200), ..Notify::default() };
    let notified = desktop.world.client().call(&notify).unwrap();
    assert_eq!((notified.shown, notified.problem.is_some()), (false, true));
}
