// This keeps hidden/ and solution/ out of the module above.
module task
