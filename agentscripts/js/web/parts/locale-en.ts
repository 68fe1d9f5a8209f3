import "@formatjs/intl-datetimeformat/locale-data/en.js";
import "@formatjs/intl-listformat/locale-data/en.js";
import "@formatjs/intl-numberformat/locale-data/en.js";
import "@formatjs/intl-pluralrules/locale-data/en.js";
import "@formatjs/intl-relativetimeformat/locale-data/en.js";
