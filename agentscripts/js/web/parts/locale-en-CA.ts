import "@formatjs/intl-datetimeformat/locale-data/en-CA.js";
import "@formatjs/intl-listformat/locale-data/en-CA.js";
import "@formatjs/intl-numberformat/locale-data/en-CA.js";
import "@formatjs/intl-pluralrules/locale-data/en.js";
import "@formatjs/intl-relativetimeformat/locale-data/en-CA.js";
