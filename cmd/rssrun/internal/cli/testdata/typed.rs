use anyhow::Context;
use rssrun::{Json, Options, Run, Thread, Tool};

#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
struct Sum {
    /// the first number
    a: String,
    b: i64,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if rssrun::run_context()?.prompt == "parse" {
        "x".parse::<i64>()?;
    }
    rssrun::try_start(agent);
    Ok(())
}

fn agent(run: Run) -> anyhow::Result<()> {
    match run.prompt.as_str() {
        "bare" => _ = Thread::named("absent").length()?,
        "context" => _ = Thread::named("absent").length().context("while counting")?,
        _ => {}
    }
    let options = Options {
        define: &[Tool::typed::<Sum>("add", "Adds two numbers.")],
        ..Options::default()
    };
    for call in Thread::MAIN.ask(&options)?.calls {
        Thread::MAIN.answer_with(&call, |sum: Sum| Ok(sum.a.parse::<i64>()? + sum.b))?;
    }
    let sum: Sum = Thread::MAIN.ask_for(&Options::default())?;
    Ok(rssrun::finish("", Some(&Json::encode(&sum)?))?)
}
