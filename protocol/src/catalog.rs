//! The OpenRPC document, generated from the types of the methods that a server offers.

use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::{Context, Error, Method, PROTOCOL_VERSION, Request, Subscribe, VERSION};

pub struct Catalog {
    generator: SchemaGenerator,
    methods: Vec<Value>,
}

impl Default for Catalog {
    fn default() -> Self {
        let settings = SchemaSettings::draft07()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        Self { generator: settings.into_generator(), methods: Vec::new() }
    }
}

impl Catalog {
    pub fn add_method<M: Method>(&mut self) {
        let result = self.schema::<M::Output>();
        let entry = self.entry::<M>(result);
        self.methods.push(entry);
    }

    pub fn add_subscription<S: Subscribe>(&mut self) {
        let mut entry = self.entry::<S>(json!({ "type": "integer" }));
        entry["x-subscription"] = json!({
            "notification": S::NOTIFICATION,
            "unsubscribe": S::UNSUBSCRIBE,
            "item": self.schema::<S::Item>(),
        });
        self.methods.push(entry);
    }

    pub fn into_document(mut self) -> Value {
        self.schema::<Error>();
        json!({
            "openrpc": "1.3.2",
            "info": { "title": "kit", "version": VERSION, "x-protocol": PROTOCOL_VERSION },
            "methods": self.methods,
            "components": { "schemas": self.generator.take_definitions(true) },
        })
    }

    fn schema<T: JsonSchema>(&mut self) -> Value {
        self.generator.subschema_for::<T>().to_value()
    }

    fn entry<R: Request>(&mut self, result: Value) -> Value {
        let schema = R::json_schema(&mut self.generator).to_value();
        let mut params = named_params(&schema);
        if R::TAKES_CONTEXT {
            params.push(json!({ "name": "ctx", "schema": self.schema::<Context>() }));
        }
        method_entry(R::NAME, json!(R::EFFECT), &schema, params, result)
    }
}

/// The names of a request's parameters, apart from `ctx`.
pub fn parameter_names<R: Request>() -> Vec<String> {
    let schema = R::json_schema(&mut SchemaGenerator::default()).to_value();
    schema["properties"].as_object().into_iter().flat_map(Map::keys).cloned().collect()
}

fn named_params(schema: &Value) -> Vec<Value> {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let properties = schema["properties"].as_object().into_iter().flat_map(Map::iter);
    let param = |(name, schema): (&String, &Value)| {
        let required = required.iter().any(|other| other == name);
        json!({ "name": name, "required": required, "schema": schema })
    };
    properties.map(param).collect()
}

fn method_entry(
    name: &str,
    effect: Value,
    schema: &Value,
    params: Vec<Value>,
    result: Value,
) -> Value {
    json!({
        "name": name,
        "description": schema["description"].as_str().unwrap_or_default(),
        "paramStructure": "by-name",
        "params": params,
        "result": { "name": "result", "schema": result },
        "x-effect": effect,
    })
}
