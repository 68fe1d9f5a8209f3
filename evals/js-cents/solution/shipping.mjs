// Shipping is free from fifty dollars.
export const shipping = (subtotal) => (subtotal >= 5000 ? 0 : 450);
