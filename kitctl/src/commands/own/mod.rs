//! Commands about kitctl itself, and the way to any method.

mod call;
mod capabilities;
mod completions;
mod version;

commands! {
    Call(call::Call),
    Capabilities(capabilities::Capabilities),
    Completions(completions::Completions),
    Version(version::Version),
}
