import { AbortController, AbortSignal, deadlineOf } from "../events/abort.ts";
import { DOMException } from "../events/exception.ts";
import { CustomEvent, Event, EventTarget } from "../events/target.ts";
import { nameClasses } from "../values.ts";

nameClasses({ AbortController, AbortSignal, CustomEvent, DOMException, Event, EventTarget });

export { AbortController, AbortSignal, CustomEvent, DOMException, deadlineOf, Event, EventTarget };
