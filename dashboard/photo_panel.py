"""Shows photos with their boxes and what was made of them."""

import streamlit as st

from maizewatch.agronomy.evidence import Photos
from maizewatch.core.diagnosis import KNOWN_CONDITIONS
from maizewatch.core.errors import MaizewatchError
from maizewatch.core.images import ImageStore
from maizewatch.core.records import Observation
from maizewatch.dashboard.annotate import Annotated, annotate


def show_photos(photos: Photos, images: ImageStore, columns: int = 1) -> None:
    if photos.total > len(photos.shown):
        st.caption(f"The first {len(photos.shown)} of {photos.total} photos")
    if any(observation.findings.diagnosis for observation in photos.shown):
        st.caption(KNOWN_CONDITIONS)
    places = st.columns(columns)
    for number, observation in enumerate(photos.shown):
        with places[number % columns]:
            _show_photo(observation, images)


def _show_photo(observation: Observation, images: ImageStore) -> None:
    # Plain text, since a file's name may look like Markdown.
    st.text(f"{observation.capture.source}\n{observation.summary()}")
    try:
        annotated = _annotated(observation.model_dump_json(), images)
    except MaizewatchError as error:
        st.text(f"The photo cannot be shown. {error}")
        return
    st.image(annotated.overview, width="stretch")
    if annotated.close_ups is not None:
        st.image(annotated.close_ups, width="stretch")


@st.cache_resource(max_entries=32, show_spinner=False)
def _annotated(observation_json: str, _images: ImageStore) -> Annotated:
    observation = Observation.model_validate_json(observation_json)
    return annotate(_images.get(observation.capture), observation)
