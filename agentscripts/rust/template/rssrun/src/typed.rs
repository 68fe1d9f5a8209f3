//! Tools and answers as Rust types.

use crate::{extract, wire::*, Draft, Json, Result, Thread};
use schemars::{generate::SchemaSettings, JsonSchema};
use serde::{de::DeserializeOwned, Serialize};

/// How many answers [`Thread::ask_for`] takes before it gives up.
const ATTEMPTS: usize = 3;

impl Json {
    /// Serializes a value.
    pub fn encode(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        Ok(Self::raw(serde_json::to_string(value)?))
    }

    /// Deserializes the value. One that is absent reads as null.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_str(self.as_raw())?)
    }

    /// Returns a type's JSON Schema, with its doc comments as descriptions.
    pub fn schema<T: JsonSchema>() -> Self {
        // Some servers follow no `$ref`.
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let schema = settings.into_generator().into_root_schema_for::<T>();
        schema.to_value().into()
    }
}

impl From<serde_json::Value> for Json {
    fn from(value: serde_json::Value) -> Self {
        Self::raw(value.to_string())
    }
}

impl Tool {
    /// Is [`Tool::new`] for a tool whose arguments are the fields of a struct.
    pub fn typed<Arguments: JsonSchema>(name: &str, description: &str) -> Self {
        Self::new(name, description, Json::schema::<Arguments>())
    }
}

impl Call {
    /// Deserializes the arguments of a call to one of the loop's own tools.
    pub fn decode<Arguments: DeserializeOwned>(&self) -> Result<Arguments> {
        let invalid = |message| Error::new("invalid_arguments", message);
        let Some(arguments) = &self.arguments else {
            return Err(invalid("the arguments do not meet the schema".into()));
        };
        arguments.decode().map_err(|error| invalid(error.message))
    }
}

impl Thread {
    /// Answers a call with what `work` makes of its arguments: a string as it is, and anything else as JSON.
    /// If the arguments do not fit or `work` fails, the model is told, and that is not an error here.
    pub fn answer_with<Arguments: DeserializeOwned, Output: Serialize>(
        &self,
        call: &Call,
        work: impl FnOnce(Arguments) -> Result<Output>,
    ) -> Result<ToolResult> {
        if call.arguments.is_none() {
            // The host says what is wrong with them.
            let mut results = self.dispatch_only(std::slice::from_ref(call))?;
            return results.pop().ok_or("the call got no result".into());
        }
        let output = call.decode().and_then(work);
        match output.and_then(|output| Json::encode(&output)) {
            Ok(json) if json.as_raw().starts_with('"') => self.answer(call, &json.text()),
            Ok(json) => self.answer(call, json.as_raw()),
            Err(error) => self.refuse(call, &error),
        }
    }

    /// Asks for an answer of a type, with no tools. The model is told of an answer that
    /// does not fit, and after three of those the error is `invalid_output`.
    pub fn ask_for<T: DeserializeOwned + JsonSchema>(&self, options: &Options) -> Result<T> {
        let schema = Json::schema::<T>();
        let options = Options {
            schema: Some(&schema),
            tool_choice: Some(crate::ToolChoice::None),
            ..options.clone()
        };
        let mut problem = String::new();
        for attempt in 0..ATTEMPTS {
            if attempt > 0 {
                let again = format!("{problem}\nAnswer with only JSON that meets: {schema}");
                self.append(&[Draft::User(&again)])?;
            }
            let value = extract(&schema, &self.ask(&options)?.text)?;
            match value.and_then(|json| json.decode().map_err(|error| error.message)) {
                Ok(value) => return Ok(value),
                Err(found) => problem = found,
            }
        }
        Err(Error::new("invalid_output", problem))
    }
}
