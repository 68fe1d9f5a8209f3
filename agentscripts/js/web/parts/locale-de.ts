import "@formatjs/intl-datetimeformat/locale-data/de.js";
import "@formatjs/intl-listformat/locale-data/de.js";
import "@formatjs/intl-numberformat/locale-data/de.js";
import "@formatjs/intl-pluralrules/locale-data/de.js";
import "@formatjs/intl-relativetimeformat/locale-data/de.js";
