export { default as ListFormat } from "@formatjs/intl-listformat";
export { default as RelativeTimeFormat } from "@formatjs/intl-relativetimeformat";
