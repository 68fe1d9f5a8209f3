// Shipping is free from fifty dollars.
export const shipping = (subtotal) => (subtotal >= 50 ? 0 : 4.5);
