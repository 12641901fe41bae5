//! A stand-in for `claude plugin` and `agy plugin`, by the name that it is run under.
//!
//! It appends each call to `~/calls`. A call that begins with the words in `STAND_IN_FAILS` fails.

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use serde_json::{Value, json};

fn main() -> ExitCode {
    let args: Vec<String> = env::args().collect();
    let name = Path::new(&args[0]).file_stem().unwrap().to_str().unwrap();
    let (home, call) = (PathBuf::from(env::var("HOME").unwrap()), args[1..].join(" "));
    let mut calls = fs::File::options().create(true).append(true).open(home.join("calls")).unwrap();
    writeln!(calls, "{name} {call}").unwrap();
    let args: Vec<&str> = args[1..].iter().map(String::as_str).collect();
    let answer = match env::var("STAND_IN_FAILS") {
        Ok(words) if call.starts_with(&words) => Err("it went wrong"),
        _ if name == "agy" => agy(&home.join(".gemini/config/plugins"), &args),
        _ => claude(&home.join(".claude/plugins"), &args),
    };
    match &answer {
        Ok(answer) => println!("{answer}"),
        Err(problem) => eprintln!("Error: {problem}"),
    }
    ExitCode::from(u8::from(answer.is_err()))
}

fn names(folder: &Path) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().into_string().unwrap())
}

fn claude(root: &Path, args: &[&str]) -> Result<Value, &'static str> {
    let (markets, plugins) = (root.join("marketplaces"), root.join("cache"));
    let make = |folder: PathBuf| match folder.exists() {
        true => Err("it is already there"),
        false => Ok(json!(fs::create_dir_all(folder).is_ok())),
    };
    match args {
        ["plugin", "marketplace", "list", "--json"] => {
            Ok(names(&markets).map(|it| json!({ "name": it })).collect())
        }
        ["plugin", "marketplace", "add", source, ..] => {
            make(markets.join(source.rsplit('/').next().unwrap()))
        }
        ["plugin", "marketplace", "update", name] if markets.join(name).exists() => Ok(json!(true)),
        ["plugin", "list", "--json"] => {
            Ok(names(&plugins).map(|it| json!({ "id": it, "scope": "user" })).collect())
        }
        ["plugin", "install", id, "--scope", _] => make(plugins.join(id)),
        ["plugin", "update", id, "--scope", _] if plugins.join(id).exists() => Ok(json!(true)),
        ["plugin", "uninstall", id, "--scope", _] if fs::remove_dir(plugins.join(id)).is_ok() => {
            Ok(json!(true))
        }
        _ => Err("no such command or plugin"),
    }
}

fn agy(plugins: &Path, args: &[&str]) -> Result<Value, &'static str> {
    let name_in = |root: &str| {
        let manifest =
            fs::read(Path::new(root).join("plugin.json")).map_err(|_| "no plugin.json")?;
        Ok(serde_json::from_slice::<Value>(&manifest).unwrap()["name"].as_str().unwrap().to_owned())
    };
    match args {
        ["plugin", "list", "--json"] => {
            let all =
                names(plugins).map(|name| json!({ "path": plugins.join(&name), "name": name }));
            Ok(json!({ "plugins": all.collect::<Value>() }))
        }
        ["plugin", "validate", root, "--strict", "--json"] => name_in(root).map(Value::from),
        ["plugin", "install", root] => {
            let copy = plugins.join(name_in(root)?);
            let _ = fs::remove_dir_all(&copy);
            for entry in
                walkdir::WalkDir::new(root).into_iter().flatten().filter(|it| it.path().is_file())
            {
                kit_tests::write(
                    copy.join(entry.path().strip_prefix(root).unwrap()),
                    fs::read(entry.path()).unwrap(),
                );
            }
            Ok(json!(true))
        }
        ["plugin", "uninstall", name] if fs::remove_dir_all(plugins.join(name)).is_ok() => {
            Ok(json!(true))
        }
        _ => Err("no such command or plugin"),
    }
}
