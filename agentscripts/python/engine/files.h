// A read-only file system in the guest's own memory.

// Reads the images on standard input. Their files appear under /.
void mount_images(void);

// Wipes the images, so that a snapshot of memory does not hold them.
void unmount_images(void);
