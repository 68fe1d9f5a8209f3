export const prices = { tea: 435, pot: 2999 };
