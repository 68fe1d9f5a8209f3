export const prices = { tea: 4.35, pot: 29.99 };
