"""Tables, figures and the HTML page. Every string that is passed in is shown as plain text."""
