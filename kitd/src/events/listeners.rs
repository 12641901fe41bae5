//! Who listens to what.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    iter::repeat,
};

use indexmap::IndexMap;
use kit_protocol::{
    Result,
    events::{
        EventAttributes, EventAudience, EventEmitter, EventGraph, EventListener, ListenerSource,
    },
    manifest::{EventSubscription, Filter, Manifest},
};

use super::Events;

impl Events {
    pub fn listeners(&self, tool: &str) -> Result<Vec<EventListener>> {
        Ok(self.listeners_of_each([tool])?.into_values().flatten().collect())
    }

    /// The installed tools' subscriptions to each of these, from one reading of the registry.
    pub fn listeners_of_each<'a>(
        &self,
        tools: impl IntoIterator<Item = &'a str>,
    ) -> Result<HashMap<String, Vec<EventListener>>> {
        let mut found: HashMap<String, Vec<_>> =
            tools.into_iter().map(|tool| (tool.into(), Vec::new())).collect();
        for manifest in self.registry.manifests()? {
            let mut is_installed = None;
            for subscription in &manifest.subscribes {
                if let Some(listeners) = found.get_mut(&subscription.tool)
                    && *is_installed.get_or_insert_with(|| manifest.missing_file().is_none())
                {
                    listeners.push(listener(&manifest, subscription, &subscription.events));
                }
            }
        }
        Ok(found)
    }

    pub fn graph(&self) -> Result<EventGraph> {
        let mut manifests = self.registry.manifests()?;
        manifests.retain(|manifest| manifest.missing_file().is_none());
        let installed: HashSet<&str> = manifests.iter().map(|tool| tool.name.as_str()).collect();
        let audience = |event: &str, declared| EventAudience {
            event: event.into(),
            declared,
            listeners: Vec::new(),
        };
        let mut sources = BTreeMap::<&str, IndexMap<&str, EventAudience>>::new();
        for manifest in &manifests {
            for event in &manifest.emits {
                sources.entry(&manifest.name).or_default().insert(event, audience(event, true));
            }
        }
        for manifest in &manifests {
            for subscription in &manifest.subscribes {
                let events = sources.entry(&subscription.tool).or_default();
                for event in &subscription.events {
                    let audience = events.entry(event).or_insert_with(|| audience(event, false));
                    // All its events under each of them would be their number squared.
                    let only = std::slice::from_ref(event);
                    audience.listeners.push(listener(manifest, subscription, only));
                }
            }
        }
        let sources = sources.into_iter().map(|(tool, events)| EventEmitter {
            tool: tool.into(),
            installed: installed.contains(tool),
            events: events.into_values().collect(),
        });
        Ok(EventGraph { sources: sources.collect() })
    }
}

fn listener(
    manifest: &Manifest,
    subscription: &EventSubscription,
    events: &[String],
) -> EventListener {
    EventListener {
        source: ListenerSource::Registry,
        owner: manifest.name.clone(),
        events: events.into(),
        filter: subscription.filter.clone(),
        command: subscription.command.clone(),
        ordered: subscription.ordered,
    }
}

/// The listeners that get an event. Of those with the same events and command only the first does.
///
/// Duplicates go after filtering, so that one whose filter fails does not hide one whose passes.
pub fn matching<'a>(
    listeners: impl IntoIterator<Item = &'a EventListener>,
    event: &str,
    attributes: &EventAttributes,
) -> Vec<EventListener> {
    let (mut seen, passes) = (HashSet::new(), filter_test(attributes));
    (listeners.into_iter())
        .filter(|listener| listener.events.iter().any(|wanted| wanted == event))
        .filter(|listener| passes(listener.filter.as_ref()))
        .filter(|listener| seen.insert((&listener.events, &listener.command)))
        .cloned()
        .collect()
}

/// Every key of the filter must have, among the event's values for it, one that it lists.
pub fn filter_test(attributes: &EventAttributes) -> impl Fn(Option<&Filter>) -> bool {
    let pairs =
        attributes.iter().flat_map(|(name, values)| repeat(name).zip(values.iter().flatten()));
    let pairs: HashSet<_> = pairs.collect();
    move |filter| {
        let mut keys = filter.into_iter().flatten();
        keys.all(|(name, wanted)| wanted.iter().any(|value| pairs.contains(&(name, value))))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    #[test]
    fn a_filter_needs_one_listed_value_for_each_of_its_keys() {
        let check = |filter: Value, attributes: Value, expect: bool| {
            let parsed: Option<Filter> = from_value(filter.clone()).unwrap();
            let passes = filter_test(&from_value(attributes.clone()).unwrap())(parsed.as_ref());
            assert_eq!(passes, expect, "{filter} on {attributes}");
        };
        check(json!(null), json!({}), true);
        check(json!({}), json!({ "kind": [null] }), true);
        check(json!({ "kind": ["a", "b"] }), json!({ "kind": [null, "b"] }), true);
        check(json!({ "kind": ["a"] }), json!({ "kind": ["A"] }), false);
        check(json!({ "kind": ["null", ""] }), json!({ "kind": [null] }), false);
        check(json!({ "kind": ["a"] }), json!({}), false);
        check(json!({ "kind": [] }), json!({ "kind": ["a"] }), false);
        check(json!({ "kind": ["a"], "room": ["r"] }), json!({ "kind": ["a"] }), false);
        check(json!({ "a": ["1"], "b": ["2"] }), json!({ "a": ["1"], "b": ["2"] }), true);
    }
}
