"""Talent pools and tests are told from jobs, and their look-alikes are not."""

import pytest

from stillopen.enrich.kind import kind_of


def titles(text):
    return [title.strip() for line in text.strip().splitlines() for title in line.split(" ¦ ")]


JOBS = titles("""
Talent Acquisition Partner ¦ Test Engineer ¦ Pool Attendant ¦ General Manager ¦ Tester
QA Test Lead ¦ Software Engineer (Test) ¦ Engineer, Test ¦ Test - Lead Engineer
Test- und Prüfingenieur (m/w/d) ¦ TEST ENGINEER ¦ TEST - TECHNICIAN ¦ Test Pilot ¦ Test Manager
Crash Test Dummy Technician ¦ QA ¦ Flight Test ¦ Sample Coordinator ¦ Demo Specialist
Test Job Scheduler Developer ¦ Testing Analyst ¦ Talent Community Manager ¦ Head of Talent Network
Director, Talent Pipeline ¦ Talent Pool Recruiter ¦ Talent Pipeline Development Lead
Talent Manager ¦ Pool Nurse ¦ Pflegekraft Springerpool (m/w/d) ¦ General Application Engineer
Open Application Platform Lead ¦ Application Engineer ¦ General Counsel ¦ Pipeline Engineer
Engineer, Data Pipeline ¦ Cashier - Evergreen, CO ¦ Futures Trader ¦ Initiative Lead
Future Leaders Programme ¦ Strategic Initiatives Manager ¦ Interest Rate Trader
Open Source Advocate ¦ Nurse (agencies do not apply) ¦ Driver - Do not apply without a licence
Accountant - Internal Only ¦ Ingénieur test H/F ¦ Técnico de pruebas ¦ Analista de Teste ¦ Testare
Инженер-тестировщик ¦ 测试工程师 ¦ テストエンジニア ¦ Chargé de vivier de talents
Testi-insinööri ¦ Test Uzmanı ¦ Teszt mérnök ¦ Join our Talent Acquisition team
Mitarbeiter Corona Teststelle (m/w/d) ¦ Software Testing Job in Chennai ¦ Driver - Drug Test Req
Engineer - Manual Test Only ¦ Leitung Teststelle ¦ Cook - Equal Opportunity Hire
Opportunity Manager ¦ Open Position: Welder ¦ Join Our Team - Line Cook ¦ Other Duties Porter
Dream Job: Ski Instructor ¦ Prospect Research Analyst ¦ General Labourer ¦ Wildcard Games Producer
Sandbox Engineer ¦ UAT Tester ¦ UAT Lead ¦ Integration Test ¦ System Test ¦ Template Designer
Template Maker ¦ Training Position - Electrician ¦ Pipeline Welder ¦ Analyst (Pipeline)
Future Talent Programme ¦ Reserve Firefighter ¦ Casual Pool - Educators ¦ Placeholder Artist
Spontaneous Reporting Specialist ¦ Technicien essais ¦ Prøvetaker ¦ Vaga de Analista de Testes
""")
POOLS = titles("""
General Application ¦ Talent Pool ¦ Join our Talent Community! ¦ Talent Pool - Store Manager
Software Engineer (Talent Pool) ¦ Store Manager - Talent Community ¦ Talent Pool Nurses
Open Application ¦ Open application for engineers ¦ Don't see the right role?
Didn’t find what you were looking for? ¦ Expression of Interest: Nurses 2027 ¦ EOI - Electricians
Future Opportunities ¦ General Interest ¦ Speculative Applications ¦ Account Executive (Evergreen)
Send us your CV ¦ GENERAL APPLICATIONS 2027 ¦ Initiativbewerbung (m/w/d) ¦ Initiativbewerbungen
Talentpool Vertrieb ¦ Candidature spontanée H/F ¦ Candidatura espontánea
Banco de Talentos - Vendas ¦ Autocandidatura ¦ Open sollicitatie ¦ Aplikacja spontaniczna
Spontanansökan ¦ Uopfordret ansøgning ¦ Åpen søknad ¦ Avoin hakemus ¦ Databáze uchazečů
Кадровый резерв ¦ Кадровий резерв ¦ Candidatură spontană ¦ Általános jelentkezés ¦ Genel Başvuru
Lamaran Umum ¦ 【エンジニア】オープンポジション ¦ 人才库 ¦ 인재풀 등록
Opportunity Hire, former founder ¦ Opportunistic Hires ¦ Wildcard Application ¦ Wild Card ¦ Other
Open Role ¦ General ¦ Your Dream Job ¦ Spontaneous ¦ Speculative ¦ General Application Form
Nothing that fits? ¦ No role for you? ¦ Looking for something else? ¦ Stay in touch ¦ Stay Connected
Introduce Yourself ¦ Design your own role ¦ Write your own job description ¦ Tell us about yourself
Engineering - Future Hiring ¦ Interested in working with us? ¦ General Candidate Application
Prospective Candidates ¦ Talent Roster
General Employment Interest ¦ Open Call for Talent ¦ Expression d'intérêt ¦ Manifestación de interés
Initiativ (m/w/d) ¦ Dein Traumjob ist nicht dabei? ¦ Nichts für dich dabei? ¦ Allgemeine Bewerbung
Candidature générale ¦ Aucune offre ne vous correspond ? ¦ Trabaja con nosotros ¦ CV espontáneo
Trabalhe Conosco ¦ Lavora con noi ¦ Candidatura generica ¦ Staat jouw vacature er niet tussen?
Nie znalazłeś oferty dla siebie? ¦ Hittar du inte rätt tjänst?
Generel ansøgning ¦ Generell ansökan
Etkö löytänyt sopivaa? ¦ Obecná žádost ¦ Резерв кандидатов ¦ Nu ai găsit jobul potrivit?
Nem találtál megfelelő állást? ¦ Genel İlan Başvurusu ¦ Bank Talenta ¦ オープン応募
自荐职位 ¦ 자유 지원
""")
TESTS = titles("""
TEST JOB do not apply ¦ Test ¦ test 123 ¦ Test Job ¦ Test job 2 ¦ [TEST] Backend Engineer ¦ Dummy
TEST - Sales Manager ¦ Engineer - DO NOT APPLY ¦ Test Engineer (please don't apply) ¦ Copy of Test
Test Requisition for Integration ¦ Talent Pool - test job ¦ Teststelle - bitte nicht bewerben
Offre test ¦ Vacante de prueba ¦ Vaga teste ¦ Annuncio di prova ¦ Testvacature ¦ Oferta testowa
Testannons ¦ Testopslag ¦ Teststilling ¦ Testi - älä hae ¦ Testovací pozice ¦ Тестовая вакансия
Тестова вакансія ¦ Anunț test ¦ Teszt állás ¦ Test İlanı ¦ Lowongan tes ¦ テスト求人 ¦ 테스트 공고
测试
Nonexistent Job ¦ Non-existent position ¦ Placeholder job ¦ Placeholder ¦ Job Template ¦ TEMPLATE
Acme test job ¦ UAT Test Req 14 ¦ Sandbox job ¦ Test Test Test ¦ zzz test
Test - ignore ¦ Delete me
Software Engineer Test Job ¦ Mock Requisition ¦ Test role ¦ Not a real vacancy
Teststelle ¦ Nur ein Test ¦ Keine echte Stelle ¦ Ceci est un test
Offre fictive ¦ Esto es una prueba
Vaga fictícia ¦ Posizione di prova ¦ Dit is een test ¦ Stanowisko testowe ¦ Testtjänst ¦ Testipaikka
Zkušební inzerát ¦ Пробная вакансия ¦ Job de test ¦ Próba hirdetés ¦ Örnek ilan ¦ Contoh lowongan
ダミー求人 ¦ 테스트용 공고
""")


@pytest.mark.parametrize(
    ("kind", "cases"), [("job", JOBS), ("talent_pool", POOLS), ("test", TESTS)]
)
def test_a_title_gives_its_kind(kind, cases):
    assert {title: kind_of(title) for title in cases if kind_of(title) != kind} == {}


@pytest.mark.parametrize(
    ("description", "kind"),
    [
        ("This is a test job. Please ignore it.", "test"),
        ("Note: this is an evergreen requisition, for later vacancies.", "talent_pool"),
        ("This is not an active job opening.", "talent_pool"),
        ("This is a test job in our wind tunnel.", "job"),
        ("Not for you? Join our talent pool. Agencies: do not apply.", "job"),
    ],
)
def test_a_description_counts_only_when_it_speaks_of_itself(description, kind):
    assert kind_of("Engineer", description) == kind
