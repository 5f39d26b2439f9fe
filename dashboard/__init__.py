"""Streamlit pages. Presentation only."""
