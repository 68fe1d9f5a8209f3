/** Model clients refuse to start without a key. ../web/parts/models.ts serves their requests, and needs none. */
export const placeholderKey = "rssrun-placeholder";

export const placeholderKeys = { OPENAI_API_KEY: placeholderKey, ANTHROPIC_API_KEY: placeholderKey };
