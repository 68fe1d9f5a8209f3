import { URL, URLSearchParams } from "whatwg-url";
import { nameClasses } from "../values.ts";

nameClasses({ URL, URLSearchParams });

export { URL, URLSearchParams };
