import "@formatjs/intl-datetimeformat/add-all-tz.js";
