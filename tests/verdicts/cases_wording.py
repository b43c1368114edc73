"""Model-labelled pages whose verdict depends on their wording."""

from tests.verdicts.pages import DUTIES, TITLE, answer, cases, job, markup, page


def abroad(title: str, text: str, apply: str, top: str = "") -> tuple[str, str]:
    main = f"{top}<h1>{title}</h1><p>{text}</p><a href='apply'>{apply}</a>"
    return page(main, tab=f"{title} - Acme"), title


def banner(text: str) -> str:
    return f'<div class="alert">{text}</div>'


DE = (
    "Lagerist (m/w/d)",
    "Sie kommissionieren Waren und beladen unsere Lkw in Vollzeit. ",
    "Bewerben",
)
FR = ("Magasinier H/F", "Vous préparez les commandes et chargez les camions, en CDI. ", "Postuler")
ES = (
    "Mozo de almacén",
    "Prepararás pedidos y cargarás camiones a jornada completa. ",
    "Inscríbete",
)
PT = (
    "Analista Fiscal",
    "Você vai apurar impostos e entregar as obrigações mensais. ",
    "Candidatar",
)
IT = ("Addetto vendite", "Accoglierai i clienti e curerai il negozio a tempo pieno. ", "Candidati")
NL = ("Servicemonteur", "Je onderhoudt warmtepompen bij klanten, 40 uur per week. ", "Solliciteer")
SV = ("Lagerarbetare", "Du plockar och packar varor på vårt lager i Borås, på heltid. ", "Ansök")
DA = ("Pædagog", "Du skaber en tryg hverdag for børnene i vores børnehave, fuldtid. ", "Ansøg")
FI = (
    "Kirjanpitäjä",
    "Hoidat asiakkaidemme kirjanpidon, työ on kokoaikainen ja vakituinen. ",
    "Hae",
)
CS = ("Skladník", "Budete přijímat a vydávat zboží v našem skladu na plný úvazek. ", "Odpovědět")
PL = ("Księgowa", "Będziesz księgować faktury i przygotowywać deklaracje, pełny etat. ", "Aplikuj")
RU = ("Бухгалтер", "Обязанности: вести учёт и готовить отчётность для налоговой. ", "Откликнуться")
JA = ("経理スタッフ", "仕事内容：月次決算と請求書の処理を担当していただきます。", "応募する")
ZH = ("后端工程师", "岗位职责：负责订单系统的设计、开发和性能优化工作。", "立即申请")
KO = ("백엔드 개발자", "주요 업무: 주문 시스템을 설계하고 개발하며 운영합니다. ", "지원하기")


def live(base: tuple[str, str, str], sentence: str) -> tuple[str, str]:
    return abroad(base[0], f"{base[1]}</p><p>{sentence}", base[2])


def dead(base: tuple[str, str, str], notice: str) -> tuple[str, str]:
    return abroad(*base, top=banner(notice))


OPEN = cases(
    "open",
    {
        "will be closed on a date": job(end="<p>This posting will be closed on 1 March 2099.</p>"),
        "agencies": job(end="<p>We are not accepting applications from agencies.</p>"),
        "no longer by post": job(banner("We are no longer accepting applications by post.")),
        "closed to agencies": job(end="<p>This role is closed to recruitment agencies.</p>"),
        "form filled": job(end="<p>Once the form has been filled, press Send.</p>"),
        "filled with variety": job(end="<p>This job is filled with variety.</p>"),
        "priority deadline": job(banner("The priority deadline has passed.")),
        "another office's role": job(banner("Our Dublin position has been filled.")),
        "site-wide scheme banner": job(banner("Applications for our graduate scheme have closed.")),
        "readvertised": job(end="<p>The deadline has passed, but we are still accepting CVs.</p>"),
        "assume after silence": job(
            end="<p>Should you not hear from us in two weeks, the position has been filled.</p>"
        ),
        "please assume": job(
            end="<p>No reply in 14 days? Please assume this position has been filled.</p>"
        ),
        "quoted error message": job(
            end='<p>Some browsers show "This job is no longer available" by mistake.</p>'
        ),
        "not yet filled": job(end="<p>This position has not been filled.</p>"),
        "label with no": job(end="<dl><dt>Position filled</dt><dd>No</dd></dl>"),
        "open until filled": job(end="<p>Closing date: Open until filled</p>"),
        "opening hours": job(end="<table><tr><td>Sunday</td><td>Closed</td></tr></table>"),
        "bullet under a condition": job(
            end="<p>We delete your data when:</p><ul><li>The position has been filled</li></ul>"
        ),
        "wrapped by a break": job(end="<p>We interview until<br>the position is filled.</p>"),
        "sponsorship": job(end="<p>This position is not available for visa sponsorship.</p>"),
        "no longer remote": job(end="<p>This role is no longer open to remote candidates.</p>"),
        "previous holder": job(end="<p>The role was filled by a contractor last year.</p>"),
        "maintenance job": (
            job(title="Maintenance Planner", text=f"<p>Plan scheduled maintenance.</p>{DUTIES}"),
            "Maintenance Planner",
        ),
        "closed in the title": (job(title="Closed Loop Analyst"), "Closed Loop Analyst"),
        "title edited": job(title="Senior Payroll Specialist (Hybrid)"),
        "maintenance banner": job(banner("The site will be down for maintenance on Sunday.")),
        "de inverted": live(DE, "Ist die Stelle besetzt, nehmen wir die Anzeige offline."),
        "de post": live(DE, "Bewerbungen per Post sind nicht mehr möglich."),
        "de to be filled": live(DE, "Die Stelle wird unbefristet besetzt."),
        "fr until": live(FR, "Annonce en ligne jusqu’à ce que le poste soit pourvu."),
        "fr to fill": live(FR, "Poste à pourvoir dès que possible."),
        "es until": live(ES, "Recibimos candidaturas hasta que la vacante esté cubierta."),
        "pt when": live(PT, "Avisaremos por e-mail quando a vaga for encerrada."),
        "it once": live(IT, "Una volta che l'annuncio è scaduto, contatteremo i candidati."),
        "nl once": live(NL, "Zodra de vacature is vervuld, halen we hem offline."),
        "sv before": live(SV, "Urval sker löpande och tjänsten kan bli tillsatt tidigare."),
        "da until": live(DA, "Vi holder samtaler løbende, indtil stillingen er besat."),
        "fi when": live(FI, "Otamme yhteyttä, kun haku on päättynyt."),
        "cs until": live(CS, "Inzerát platí, dokud pozice není obsazena."),
        "pl if": live(PL, "Jeśli ogłoszenie wygasło, napisz do nas."),
        "ru if": live(RU, "Если вакансия закрыта, мы сохраним ваше резюме."),
        "ja once": live(JA, "採用が決まり次第、募集は終了します。"),
        "zh when full": live(ZH, "招满即止，如果职位已下线请关注其他岗位。"),
        "ko early": live(KO, "채용 시 조기 마감될 수 있습니다."),
    },
)

GONE = cases(
    "gone",
    {
        "regret": page("<p>We regret to inform you that this vacancy has now been filled.</p>"),
        "too late": page("<h1>Too late!</h1><p>This one's gone: the role has been filled.</p>"),
        "named": page(f"<h2>The {TITLE} position has been filled</h2>"),
        "isn't anymore": page("<h1>This job isn’t available anymore</h1>"),
        "couldn't find": page("<h1>Sorry, we couldn't find that job</h1><p>It may be filled.</p>"),
        "removed by employer": job(banner("This job was removed by the employer.")),
        "expired on a date": job(banner("This job expired on 3 March 2021.")),
        "with an offer": job(banner("This job has expired, but we have similar roles for you.")),
        "with a condition after": job(banner("This job is closed. If you applied, we'll write.")),
        "high volume": job(
            banner("Due to high interest, we are no longer accepting applications for this role.")
        ),
        "title marked": job(title=f"[CLOSED] {TITLE}"),
        "status row": job(end="<table><tr><th>Status</th><td>Filled</td></tr></table>"),
        "dead button": job(end="<button disabled>Applications closed</button>"),
        "split by tags": job(banner("This job is <b>no&nbsp;longer</b>\n <i>available</i>")),
        "markup left in a shell": page("<p>This posting has been closed.</p>", head=markup()),
        "expired days ago": job(banner("This listing expired 3 days ago")),
        "either or": page("<p>The job you requested has either expired or been removed.</p>"),
        "no longer hiring": job(banner("We’re no longer hiring for this role")),
        "cannot be viewed": page(
            "<p>This job cannot be viewed at this time. It has either been deleted or is no "
            "longer available for application.</p>"
        ),
        "nothing here": answer(page("<h1>Oops! That page can’t be found.</h1>")),
        "de relative": page("<p>Die Stelle, die Sie suchen, ist leider nicht mehr verfügbar.</p>"),
        "de filled": dead(DE, "Diese Position wurde bereits besetzt."),
        "de deadline": dead(DE, "Die Bewerbungsfrist für diese Stelle ist abgelaufen."),
        "de page": page("<h1>Seite nicht gefunden</h1>"),
        "fr filled": dead(FR, "Ce poste a été pourvu."),
        "fr expired": dead(FR, "OFFRE EXPIRÉE"),
        "fr page": page("<h1>Page introuvable</h1>"),
        "es gone": dead(ES, "Lo sentimos, esta oferta de empleo ya no está disponible."),
        "pt closed": dead(PT, "Vaga encerrada"),
        "pt gone": dead(PT, "Ops! Essa vaga não está mais disponível."),
        "it gone": dead(IT, "Questa offerta di lavoro non è più disponibile."),
        "it expired": dead(IT, "Annuncio scaduto"),
        "nl gone": dead(NL, "Deze vacature is helaas niet meer beschikbaar."),
        "nl expired": dead(NL, "Helaas, deze vacature is verlopen"),
        "sv filled": dead(SV, "Tjänsten är tillsatt."),
        "da filled": dead(DA, "Stillingen er desværre besat."),
        "no deadline": page("<h2>Søknadsfristen er utløpt</h2>"),
        "fi ended": dead(FI, "Haku on päättynyt."),
        "cs filled": dead(CS, "Tato pozice je již obsazena."),
        "pl expired": dead(PL, "To ogłoszenie wygasło"),
        "ru closed": dead(RU, "К сожалению, вакансия закрыта"),
        "ja ended": dead(JA, "本求人は掲載を終了いたしました。"),
        "zh offline": dead(ZH, "抱歉，该职位已下线"),
        "ko closed": dead(KO, "마감된 공고입니다."),
        "tr removed": page("<p>Bu ilan yayından kaldırılmıştır.</p>"),
    },
)

UNKNOWN = cases(
    "unknown",
    {
        "temporarily": page("<p>This job is temporarily unavailable.</p>"),
        "region": page("<h1>This job is not available in your country</h1>"),
        "session": page("<h1>Page expired</h1><p>Your session has expired.</p>"),
        "link expired": page("<h1>This link has expired</h1><p>Ask for a new one.</p>"),
        "board moved": page("<h1>This job board is no longer available</h1><p>We have moved.</p>"),
        "unavailable, retry": page("<p>This job is unavailable. Please try again later.</p>"),
        "empty search": page("<h1>Jobs</h1><p>No jobs found.</p>"),
        "fr empty search": page("<h1>Nos offres</h1><p>Aucune offre n'est disponible.</p>"),
        "de maintenance": page("<h1>Wartungsarbeiten</h1><p>Die Seite ist nicht verfügbar.</p>"),
        "not open yet": page("<p>This position is not open yet.</p>"),
        "can't find prompt": page("<h1>Careers</h1><h2>Can't find the job you want?</h2>"),
        "internal only": page(f"<h1>{TITLE}</h1><p>Please log in to view this internal job.</p>"),
    },
)

CASES = OPEN + GONE + UNKNOWN
