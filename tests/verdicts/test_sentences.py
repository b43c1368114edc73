import pytest

from stillopen.model.observations import Outcome
from stillopen.verdicts.languages import LANGUAGES, Language
from stillopen.verdicts.page import judge
from tests.verdicts.pages import APPLY, answer, job

LOOK_ALIKES = """\
After 5 May you can no longer apply.
You can no longer apply by post.
Position: Offline
Offline job
This role is not online, it is in person.
Trabajo en cubierta
Lavoro di coperta
Stillingen er ute
This position is filled in 2 stages.
Per Post nehmen wir keine Bewerbungen mehr an.
The last advert closed on Friday, 6 November 2026.
This vacancy may be closed early.
Sie können sich nicht mehr per Post bewerben.
Je kunt na 5 mei niet meer solliciteren.
Sponsorship not available for this position.
This position is not open to recruiters.
This role is not available remotely.
This job is not available part-time.
Job share is not available.
Job sharing: not available
This is not a live vacancy, but a talent pool.
We do not accept applications by email.
We do not accept unsolicited applications.
We are not hiring through agencies for this role.
Incomplete applications are not accepted.
Applications are not accepted without a CV.
This position has not yet been filled.
The position is open until filled.
Position to be filled by March.
This position is filled on a rolling basis.
This role is filled by secondment or direct hire.
This post is filled by open competition.
The post is closed to external applicants.
Applications close soon!
Early applications have closed; regular applications are open.
Applications for spring are closed.
The previous posting has expired.
This job replaces a posting that was withdrawn.
This is a repost, as the original advert expired.
We reserve the right to close this vacancy.
You will be notified that the position has been filled.
Unsuccessful candidates are told the position is filled.
Applicants are kept on file, even though the position is filled.
Where a vacancy is filled, we remove it.
As soon as the role is filled we remove the advert.
By the time you read this, the job may be gone.
Apply now, before this job is gone!
Don't wait: this job won't be open for long.
Get the job finished.
You get the job done and the ticket closed.
Keep every open position filled.
Our office is closed, so interviews are online.
Applications received late are not accepted.
Late? Applications are not accepted.
Recruitment agencies: this role is closed to you.
Agencies: we are no longer accepting applications.
Note to agencies: this position is closed.
The first deadline has passed.
Our offer is not valid for contractors.
The offer is withdrawn in the event of a failed check.
Any offer is withdrawn, subject to references.
A closed position cannot be reopened.
Our hiring is not finished.
Two positions, one position filled.
1 of 3 positions filled
This job is no longer remote.
This role is no longer based in Leeds.
The position is no longer available in Berlin.
This job is no longer available on LinkedIn.
Diese Stelle ist nicht für Teilzeit verfügbar.
Diese Stelle ist noch nicht besetzt.
Die Stelle ist ab sofort zu besetzen.
Bewerbungen per E-Mail sind nicht möglich.
Ein Umzug ist für diese Stelle nicht mehr möglich.
Homeoffice ist bei dieser Stelle nicht möglich.
Le télétravail n'est pas possible pour ce poste.
Ce poste n'est pas ouvert au télétravail.
Dès que le poste est pourvu, nous retirons l'annonce.
El teletrabajo no está disponible para este puesto.
Esta vacante no está abierta a agencias.
Thuiswerken is niet mogelijk in deze functie.
Søk før stillingen er besatt.
Удалённая работа для этой вакансии не доступна.
""".splitlines()

NOTICES = """\
This job closed on Friday, 6 November 2020.
Sorry, this job was removed at 11:09 a.m. on Monday.
The job below is no longer available.
This vacancy has been put on hold.
We have closed this vacancy early.
The submission period for this job has ended.
It is no longer possible to apply.
You can no longer apply.
Sie können sich auf diese Stelle nicht mehr bewerben.
Die Ausschreibung endete am 03.11.2020.
Il n'est plus possible de postuler à cette offre.
Ya no es posible inscribirse en esta oferta.
Je kunt niet meer solliciteren.
Det går inte längre att söka det här jobbet.
Este puesto ha sido cubierto.
La date limite des candidatures est dépassée.
This job has been taken down.
This job is no longer online.
This job is not online any more.
Diese Stelle ist leider offline.
Deze vacature is offline.
Søknadsfristen er ute.
Ansökningstiden har gått ut.
This position is currently on hold.
This position is no longer an active posting.
This search has been completed.
This job competition has closed.
The posting period for this job has ended.
Für diese Stelle nehmen wir keine Bewerbungen mehr an.
De sluitingsdatum van deze vacature is verstreken.
Ця вакансія вже неактуальна.
This position is now closed. Thank you to everyone who applied!
This vacancy has now expired, please see similar roles below.
This job is closed, no further applications will be accepted.
This opportunity is no longer open for applications.
We're sorry, but this job is no longer available.
Applications for this position are no longer being accepted.
This job ad has expired
This job posting was removed on May 3, 2021.
Recruitment for this role has ended.
The position you are interested in has been filled.
This role is no longer taking applications.
This job is no longer available, but you can still browse other roles.
No longer accepting applications
Position filled – thank you!
Diese Stellenanzeige ist nicht mehr online.
Wir haben die Stelle bereits besetzt.
Esta vaga já foi preenchida.
Stillingen er besatt.
Rekrutacja na to stanowisko została zakończona.
""".splitlines()


def outcomes(sentence: str) -> set[Outcome]:
    pages = (job(top=f"<p>{sentence}</p>"), job(end=f"<p>{sentence}</p>"))
    return {judge(answer(page)).observation.outcome for page in pages}


@pytest.mark.parametrize("sentence", LOOK_ALIKES)
def test_a_look_alike_leaves_the_job_open_wherever_it_stands(sentence):
    assert outcomes(sentence) == {Outcome.OPEN}


@pytest.mark.parametrize("sentence", NOTICES)
def test_a_notice_closes_the_job_unless_it_is_in_a_description_that_still_offers_it(sentence):
    above, within = job(top=f"<p>{sentence}</p>"), job(end=f"<p>{sentence}</p>")
    pages = (above, within.replace(APPLY, ""), within)

    seen = [judge(answer(page)).observation.outcome for page in pages]

    assert seen == [Outcome.GONE, Outcome.GONE, Outcome.UNCLEAR]


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.code)
def test_dropping_accents_makes_no_doubt_equal_a_word_of_a_notice(language: Language):
    parts = language.known | language.ended | language.live | language.found
    assert (language.doubts | language.others) & parts <= {"after"}
    assert language.becoming.isdisjoint(language.this | language.fillers)
