"""A job as we store and serve it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Content:
    """Each field is a column of the same name."""

    digest: str
    """Of the posting that this was made from, so that an unchanged one is not described again."""
    handle: str
    title: str
    url: str
    apply_url: str
    company: str
    company_slug: str
    company_logo: str | None
    employer_website: str | None
    location: str | None
    places: list[dict[str, str]]
    city: str | None
    region: str | None
    country: str | None
    remote: str | None
    employment_type: str | None
    seniority: str | None
    category: str | None
    department: str | None
    team: str | None
    salary_min: float | None
    salary_max: float | None
    salary_currency: str | None
    salary_period: str | None
    salary_text: str | None
    salary_min_annual_eur: float | None
    salary_max_annual_eur: float | None
    published_at: int | None
    updated_at: float | None
    expires_at: float | None
    field_sources: dict[str, str]
    description_length: int
    description: str | None
    description_html: str | None
    """Sanitised."""
