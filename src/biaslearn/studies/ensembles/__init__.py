"""The study of ensemble selection and compression."""
