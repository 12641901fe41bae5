//! `kill -9` at any moment.

use std::time::Duration;

use kit_tests::kill_hard;

use crate::scene::*;

#[test]
fn a_kill_leaves_the_old_relay_or_the_new_and_every_saved_narrative() {
    let scene = Scene::new();
    let (session, mut random) = (scene.session("claude", "s"), fastrand::Rng::with_seed(9));
    session.turn("round 0", 1);
    let mut saved = vec!["story 0".to_owned()];
    scene.save(&saved[0]);
    for round in 1..=30 {
        let (daemon, story) = (scene.world.daemon_pid().unwrap(), format!("story {round}"));
        session.prompt();
        session.log(claude_command(&format!("round {round}"), 1));
        session.stop();
        let was_saved = std::thread::scope(|scope| {
            let save = scope.spawn(|| scene.run(&["relay", "save"], &story).status == 0);
            // Not a wait: it only spreads the kills over the capture and the save.
            std::thread::sleep(Duration::from_micros(random.u64(..40_000)));
            kill_hard(daemon);
            save.join().unwrap()
        });
        let view = scene.relay(&["show"]);
        let (narrative, commands) =
            (&view["narrative"]["text"], view["commands"].as_array().unwrap());
        assert_eq!(view["verified"], true, "{view}");
        assert_eq!(commands.last().unwrap()["cmd"], format!("round {round}"));
        assert_eq!(commands.len(), (round + 1).min(16), "none is lost or doubled: {view}");
        if was_saved || *narrative == story {
            saved.push(story);
        }
        assert_eq!(narrative, saved.last().unwrap());
    }
    let history = scene.read(".tambo/historia/entries.jsonl");
    saved.iter().for_each(|story| assert_has(&history, &[&format!("\"{story}\"")]));
}
