//! Commands on the registry and its tools.

mod conformance;
mod doctor;
mod find;
mod invoke;
mod ls;
mod near_name;
mod register;
mod unregister;
mod watch;

commands! {
    Ls(ls::Ls),
    Find(find::Find),
    Doctor(doctor::Doctor),
    Register(register::Register),
    Unregister(unregister::Unregister),
    Watch(watch::Watch),
    Invoke(invoke::Invoke),
    Conformance(conformance::Conformance),
}
