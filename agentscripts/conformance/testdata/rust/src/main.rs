//! The tour that the suite's README describes.

use rssrun::{array, emit, object};
use rssrun::{BatchCall, BatchRequest, FetchRequest};
use rssrun::{
    Child, Draft, Error, Json, Options, Result, Run, StopReason, Thread, Tool, ToolChoice,
};
use std::time::Duration;

fn main() {
    rssrun::start(|run| {
        match run.input.get("end").text().as_str() {
            "fail" => return Err(Error::new("gave_up", run.prompt)),
            "panic" => panic!("{}", run.prompt),
            _ => {}
        }
        if let Some(text) = run.input.get("text").present() {
            return tour(&run, &text.text());
        }
        if let Some(url) = run.input.get("url").present() {
            return workflow(&url.text());
        }
        for document in run.input.get("documents").items() {
            emit("mirror", mirror(Json::raw(document.text())))?;
        }
        Ok(())
    });
}

fn mirror(document: Json) -> Json {
    let items: Json = document
        .get("items")
        .items()
        .into_iter()
        .map(mirror)
        .collect();
    array![
        document.get("text").text(),
        document.get("number").number(),
        document.get("flag").is_true(),
        items
    ]
}

fn tour(run: &Run, text: &str) -> Result<()> {
    let schema = object! { "type": "object", "required": array!["text"] };
    let (skill, tool) = (&run.skills[0].name, &run.tools[0].name);
    emit(
        "context",
        array![
            &run.prompt,
            &run.instructions,
            &run.model,
            skill,
            tool,
            run.can_spawn,
            run.limits.max_turns,
            &run.environment.mode,
            &run.environment.git_status
        ],
    )?;

    let answer = Thread::MAIN.ask(&Options {
        system: Some(&run.prompt),
        model: Some("other"),
        tools: Some(&["write_file"]),
        define: &[Tool::new("echo", "Say it back", schema.clone())],
        tool_choice: Some(ToolChoice::Auto),
        temperature: Some(0.0),
        top_p: Some(0.25),
        max_output_tokens: Some(100),
        reasoning_effort: Some("low"),
        retries: Some(0),
        handle: Some(&["bad_request"]),
        schema: None,
    })?;
    let (calls, usage) = (answer.calls, answer.usage);
    let arguments = calls[0].arguments.clone().unwrap_or_default();
    let stop = (answer.stop_reason == StopReason::ToolCalls).then_some("tool_calls");
    emit(
        "answer",
        array![
            answer.text,
            stop,
            &calls[0].name,
            &arguments,
            usage.input_tokens,
            usage.output_tokens
        ],
    )?;

    let found = rssrun::instructions_for(&calls[2], &[])?.remove(0);
    let others = rssrun::instructions_at("sub/x", &[&found.path])?;
    emit(
        "instructions",
        array![calls[2].has_path, found.path, found.text, others.len()],
    )?;

    Thread::MAIN.answer(&calls[0], &arguments.get("text").text())?;
    Thread::MAIN.refuse(&calls[1], &Error::new("denied", "not twice"))?;
    let written = Thread::MAIN.dispatch_only(&calls[2..])?.remove(0);
    emit(
        "dispatched",
        array![&written.name, written.is_ok(), written.data],
    )?;

    let missing = rssrun::call_tool("read_file", object! { "path": "missing" })?;
    emit(
        "called",
        array![missing.is_ok(), missing.error.map(|error| error.code)],
    )?;

    let side = Thread::MAIN.branch(&[Draft::Keep(0), Draft::Assistant("noted")])?;
    side.append(&[Draft::User(text)])?;
    side.splice(0..1, &[Draft::Rewrite(0, "short")])?;
    let read = side.read(0..3)?;
    let role = format!("{:?}", read[1].role).to_lowercase();
    emit(
        "thread",
        array![
            &read[0].text,
            role,
            read[2].text == text,
            side.length()?,
            side.measure()?.bytes > 1_000_000
        ],
    )?;

    let answer = side.ask(&Options {
        tools: Some(&[]),
        schema: Some(&schema),
        ..Options::default()
    })?;
    let value = rssrun::extract(&schema, &answer.text)?.ok();
    emit(
        "schema",
        array![&value, rssrun::validate(&schema, "[]")?.is_some()],
    )?;

    let artifact = rssrun::put_artifact(text)?;
    let mut page = rssrun::read_artifact(&artifact, 0, Some(300_000))?;
    let mut copied = page.text;
    while page.next < page.size {
        page = rssrun::read_artifact(&artifact, page.next, Some(300_000))?;
        copied += &page.text;
    }

    let agent = rssrun::spawn(&Child {
        prompt: &run.prompt,
        read_only: true,
        tools: Some(&["read_file"]),
        max_turns: Some(2),
        parts: Some(4),
        ..Child::default()
    })?;
    let child = rssrun::wait(&[agent])?.remove(0);
    emit("child", array![child.agent, child.text, child.turns])?;

    let refusal = Thread::named("nowhere").measure().unwrap_err();
    emit(
        "rest",
        array![rssrun::poll_input()?.unwrap_or_default(), refusal.code],
    )?;
    rssrun::finish(&copied, value.as_ref())
}

fn workflow(url: &str) -> Result<()> {
    let paths = rssrun::list_files("tickets", Some("*.txt"))?;
    let text = rssrun::read_file(&paths[0])?;
    let refusal = rssrun::read_file("tickets/scan.bin").unwrap_err();
    emit(
        "files",
        array![paths.len(), paths.last(), &text, refusal.code],
    )?;

    let one = Thread::MAIN.branch(&[Draft::User("one")])?;
    let two = Thread::MAIN.branch(&[Draft::User("two")])?;
    let calls = [&one, &two].map(|thread| BatchCall {
        thread: thread.name(),
        model: Some("other"),
        handle: Some(&["bad_request"]),
        ..BatchCall::default()
    });
    let batch = rssrun::provider_batch(&BatchRequest {
        calls: &calls,
        concurrency: Some(1),
    })?;
    let code = batch.results[1].error.as_ref().map(|error| &error.code);
    emit("batch", array![&batch.results[0].text, code])?;

    let response = rssrun::http_fetch(&FetchRequest {
        url,
        method: Some("POST"),
        headers: Some(&object! { "x-tour": "out" }),
        body: Some(&text),
        ..FetchRequest::default()
    })?;
    let header = response.headers.get("x-tour");
    emit("fetched", array![response.status, header, response.body])?;

    rssrun::sleep(Duration::from_millis(1))?;
    let never = rssrun::wait_for_signal("never", Some(Duration::ZERO))?;
    let input = rssrun::wait_for_input_within(Duration::from_millis(1))?;
    emit(
        "timed out",
        array![never.is_none(), input.unwrap_or_default()],
    )?;

    let decision = rssrun::ask_approval("Go on?", object! { "count": 2 })?;
    let paid = rssrun::wait_for_signal("paid", Some(Duration::from_secs(300 * 86_400)))?;
    let note = rssrun::wait_for_signal("note", None)?;
    emit("waited", array![decision.approved, paid, note])
}
