import { DateTimeFormat } from "@formatjs/intl-datetimeformat";

DateTimeFormat.__setDefaultTimeZone("UTC");

export { DateTimeFormat };
