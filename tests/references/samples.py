"""A few lines of each format, with its source and the leading fields of its records."""

from datetime import date

MD5 = "0123456789abcdef" * 2
_TED_TAIL = (
    "131\t2\t94.2\t21\t4\t7\t11\t10\tproteome\t{}\tH\tfoldseek\t11.3\t0.2\t-\tEscherichia_coli\tBacteria,Escherichia"
)

# Each has an answer for 1abc_A, and then a failure for 2abc_B.
FAILED_ROWS = [
    f"1abcA\t{MD5}\t99\t1\t1-99\t1.0\n2abcB\t{MD5}\t99\t0\tNO_SS\t1.0",
    f"1abcA\t{MD5}\t99\t1\t1-99\t1.0\n2abcB\t{MD5}\tSegmentation Failed.",
    "1abcA.pdb\t99\t99\t0\t1\t0.9\t1.0\t1-99\n2abcB.pdb\tSegmentation failed.",
    "1abcA.pdb,99,99,0,1,0.9,1.0,1-99\n2abcB.pdb,Segmentation failed even on CPU,,,,,,",
    "1abcA.pdb\t99\t99\t0\t1\t0.9\t1.0\t1-99\nCannot find file at in/2abcB.pdb",
    "file,chopping\n1abcA.pdb,1-99\n2abcB.pdb,NO_SS",
]


def format_ted_row(labels, level, model="AF-P00547-F1-model_v4", chopping="2-130"):
    tail = _TED_TAIL.replace("\tH\t", f"\t{level}\t").format(labels)
    return f"{model}_TED01\t{MD5}\thigh\t{chopping}\t{tail}"


SAMPLES = {
    "cath-domall": (
        "# CATH VERSION: v4.2.0\n"
        "1abcA D02 F01  2  A   -2 - A   78 B  A  187 - A  208 -  1  A   79 - A  186 -  A  209 - A  209 - (1)\n"
        "1abcb D01 F00  1  b    1 - b   99 -",
        "cath",
        [
            ("1abc_A", "1abcA01", "-2-78B_187-208", "", "domain", 1),
            ("1abc_A", "1abcA02", "79-186", "", "domain", 2),
            ("1abc_A", "1abcAF1", "209-209", "", "fragment", None),
            ("1abc_b", "1abcb00", "1-99", "", "domain", 0),
        ],
    ),
    "cath-b with an extended id": (
        "pdb_10021abcA01 putative 3.40.30.10 2-78:A\npdb_00001abcB00 putative 3.40.30.10 2-78:B",
        "cath",
        [("pdb_10021abc_A",), ("1abc_B",)],
    ),
    "cath-domain-list": (
        "1abcA01     1    10     8    10     1     1     1     1     1    59 1.000",
        "cath",
        [("1abc_A", "1abcA01", "1.10.8.10")],
    ),
    "cath-names": (
        "1    1abcA00    :Mainly Alpha\n1.10.8    1abcA00    :Helicase, Ruva; domain 3\n1.10.8.10    1abcA00    :",
        "cath",
        [("1", "Mainly Alpha"), ("1.10.8", "Helicase, Ruva; domain 3")],
    ),
    "scop-des": (
        "14984\tpx\ta.1.1.2\td1abca_\t1abc A:\n46458\tsf\ta.1.1\t-\tGlobin-like, of a sort\n46464\tdm\ta.1.1.2\t-\tHb",
        "scop",
        [("a.1.1", "Globin-like, of a sort")],
    ),
    "scop2-cla": (
        "8000001 1ABC A:1-197 P00547 1-197 8000002 1ABC A:14-77,A:90-99 P00547 14-77 TP=1,CL=1,CF=2,SF=3,FA=4\n"
        "8000003 1ABC A:1-100 P00547 1-100 8000002 1ABC A:14-77,A:90-99 P00547 14-77 TP=1,CL=1,CF=2,SF=3,FA=5",
        "scop2",
        [("1abc_A", "8000002", "14-77_90-99", "1.2.3")],
    ),
    "ecod 2014": (
        "#ECOD version develop45\n"
        "#uid\tecod_domain_id\tmanual_rep\tt_id\tpdb\tchain\tpdb_range\tseqid_range\tarch_name\tx_name\n"
        '000000001\te1abcA1\tMANUAL_REP\t1.1.1\t1abc\tA\tA:1B-99A,A:-3-0\tA:1-203\tbeta barrels\t"an "odd"" name\n'
        '000000002\te1abc.1\tAUTO_NONREP\t1.1.1\t1abc\t.\tP:1-43,b:1-329\tP:1-43,b:1-329\tbeta barrels\t"a barrel"',
        "ecod",
        [
            ("1abc_A", "e1abcA1", "1B-99A_-3-0", "1.1.1", "domain"),
            ("1abc_P", "e1abc.1", "1-43", "1.1.1", "multichain"),
            ("1abc_b", "e1abc.1", "1-329", "1.1.1", "multichain"),
        ],
    ),
    "ecod 2026": (
        "# Version: develop294\n"
        "uid\tecod_domain_id\tmanual_rep\tf_id\tpdb\tchain\tpdb_range\tseqid_range\tarchitecture_name\tassembly_id\n"
        "1\tP00547_F1_nD1\tFalse\t2.1.1.20\t\t\t\t1-160,200-210\ta/b\t\n"
        "2\tA0A385XK32_nD2\tFalse\t2.1.1.20\t\t\t5-89\t\ta/b\t\n"
        "3\tUPI0000000001_nD1\tFalse\t2.1.1.20\t\t\t\t1-335\ta/b\t",
        "ecod",
        [
            ("AF-P00547-F1_A", "P00547_F1_nD1", "1-160_200-210", "2.1.1.20"),
            ("AF-A0A385XK32-F1_A", "A0A385XK32_nD2", "5-89", "2.1.1.20"),
        ],
    ),
    "ted-summary": (
        f"AF-P00547-F1-model_v4_TED01\t{MD5}\thigh\t11-41_290-389\t{_TED_TAIL.format('3.90.1150.10')}\n"
        f"AF-P00547-F1-model_v4_TED02\t{MD5}\tmedium\t54-288\t{_TED_TAIL.format('-')}",
        "ted",
        [
            ("AF-P00547-F1_A", "AF-P00547-F1-model_v4_TED01", "11-41_290-389", "3.90.1150.10"),
            ("AF-P00547-F1_A", "AF-P00547-F1-model_v4_TED02", "54-288", ""),
        ],
    ),
    "ted-consensus": (
        f"AF-P00547-F1-model_v4\t{MD5}\t421\t1\t1\t2\t30-136\t144-421\t138-180,181-276\n"
        f"AF-P00561-F1-model_v4\t{MD5}\t99\t0\t0\t1\tna\tna\t1-50",
        "ted",
        [("AF-P00547-F1_A", "AF-P00547-F1_A_01", "30-136"), ("AF-P00547-F1_A", "AF-P00547-F1_A_02", "144-421")],
    ),
    "sifts": (
        "# 2020/07/14 - 21:31 | PDB: 28.20 | UniProt: 2020.04\n"
        "PDB\tCHAIN\tSP_PRIMARY\tRES_BEG\tRES_END\tPDB_BEG\tPDB_END\tSP_BEG\tSP_END\n"
        "1abc\ta\tP00547\t47\t166\t45A\tNone\t45\t164",
        "sifts",
        [("1abc_a", "P00547", 47, 166, 45, 164, "45A", None)],
    ),
    "wwpdb-obsolete": (
        " LIST OF OBSOLETE COORDINATE ENTRIES AND SUCCESSORS\n"
        "OBSLTE    31-JUL-94 1ABC     3abc 2ABC\nOBSLTE    08-JUL-08 4ABC     ",
        "wwpdb",
        [("1abc", date(1994, 7, 31), ["2abc", "3abc"]), ("4abc", date(2008, 7, 8), [])],
    ),
    "wwpdb-removed": (
        '{"1ABC": {"obsolete_date": "1994-07-31T00:00:00+00:00", "superseded_by": ["pdb_10021abc"]}, "4ABC": {}}',
        "wwpdb",
        [("1abc", date(1994, 7, 31), ["pdb_10021abc"]), ("4abc", None, [])],
    ),
    "chainsaw": (
        "chain_id\tsequence_md5\tnres\tndom\tchopping\tconfidence\ttime_sec\n"
        f"1abcB\t{MD5}\t192\t2\t6-39_94-192,41-90\t0.9\t1.5\n"
        "chain_id\tsequence_md5\tnres\tndom\tchopping\tconfidence\ttime_sec\n"
        f"AF-P00547-F1-model_v4\t{MD5}\t31\t0\tNULL\t0.9\t1.5\n"
        f"1abcB\t{MD5}\t192\t2\t6-39_94-192,41-90\t0.9\t1.7",
        "chainsaw",
        [
            ("1abc_B", "1abc_B_01", "6-39_94-192", "", "domain", None, 192),
            ("1abc_B", "1abc_B_02", "41-90", "", "domain", None, 192),
            ("AF-P00547-F1_A", "AF-P00547-F1_A_00", "", "", "none", None, 31),
        ],
    ),
    "merizo": (
        "2xdqA.pdb\t425\t425\t0\t2\t0.98\t1.8\t6-18_296-459,19-295\nranked_0\t31\t0\t31\t0\t0.00\t0.02\t",
        "merizo",
        [
            ("2xdq_A", "2xdq_A_01", "6-18_296-459"),
            ("2xdq_A", "2xdq_A_02", "19-295"),
            ("ranked_0_A", "ranked_0_A_00", ""),
        ],
    ),
    "merizo with other columns": (
        "note\tresult\tinput\tndom\nnew\t6-18,19-295\t2xdqA.pdb\t2",
        "merizo",
        [("2xdq_A", "2xdq_A_01", "6-18"), ("2xdq_A", "2xdq_A_02", "19-295")],
    ),
    "choppings": (
        "File\tchain\tchopping\trank\nin/my model.pdb\tb\t1-50,51-99\t1\nin/my model.pdb\tb\t1-99\t2",
        "unidoc",
        [("my model_b", "my model_b_01", "1-50"), ("my model_b", "my model_b_02", "51-99")],
    ),
}
